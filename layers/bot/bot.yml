# Every setting is optional.
# Flows come from flow_config/ and articles from knowledge/, with their folders for this language.
language: en
