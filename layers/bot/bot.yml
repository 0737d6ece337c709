# Every setting is optional.
# Flows come from flow_config/ and articles from knowledge/, with their folders for this language.
language: en
# The bot says `system_idle` once, when a question has had no answer for this long.
idle_minutes: 5

# "Tomorrow" and office hours are read in this time zone. The default is UTC.
# timezone: America/New_York
# Outside these hours, a customer who asks for a person is told when the team is back, and the bot goes on helping.
# office_hours: {mon-sun: "09:00-21:00"}
