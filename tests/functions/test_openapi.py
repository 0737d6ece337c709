import json

from tests.functions.openapi import document
from tests.support.on_moto import ROOT


def test_the_published_document_is_current(functions, tmp_path):
    generated = json.dumps(document(functions.ingest.api.routes | functions.api.api.routes), indent=1) + "\n"
    (tmp_path / "openapi.json").write_text(generated)
    is_current = generated == (ROOT / "docs/openapi.json").read_text()
    assert is_current, f"run: cp {tmp_path}/openapi.json docs/"
