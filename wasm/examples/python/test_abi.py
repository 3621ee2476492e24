"""Holds the module to the ABI of docs/embedding.md, which the typed Rust host hides."""

import json
import unittest
from pathlib import Path

import wasmtime

from diagnose import Engine, RefusedError

ROOT = Path(__file__).parents[3]
RUNTIME = wasmtime.Engine()
MODULE = wasmtime.Module.from_file(RUNTIME, ROOT / "dist/wasm/diagnose.wasm")
SAMPLE = (ROOT / "samples/name-not-found.txt").read_bytes()
BAD_REQUEST, BAD_RULES, UNKNOWN_ID, OUT_OF_ORDER = 1, 2, 3, 4


def diagnose(engine: Engine, chunk: int) -> bytes:
    engine.call("start")
    engine.call("begin", b"agent.log")
    for start in range(0, len(SAMPLE), chunk):
        engine.call("push", SAMPLE[start : start + chunk])
    return engine.call("finish")


class AbiTest(unittest.TestCase):
    def test_the_module_imports_nothing(self) -> None:
        self.assertEqual(list(MODULE.imports), [])

    def test_every_export_is_documented(self) -> None:
        manual = (ROOT / "docs/embedding.md").read_text(encoding="utf-8")
        for export in MODULE.exports:
            if not export.name.startswith("__"):
                self.assertIn(f"`{export.name}", manual)

    def test_chunk_size_and_reuse_change_nothing(self) -> None:
        engine = Engine(RUNTIME, MODULE)
        whole = diagnose(engine, len(SAMPLE))
        self.assertEqual(json.loads(whole)["verdict"], "fault")
        self.assertEqual(diagnose(engine, 7), whole)

    def test_finish_renders_the_same_report_again(self) -> None:
        engine = Engine(RUNTIME, MODULE)
        report = diagnose(engine, 4096)
        self.assertIn(b"dns.name-not-found", engine.call("finish", b'{"format":"text","width":0}'))
        self.assertEqual(engine.call("finish"), report)

    def test_errors_are_values_and_the_next_call_works(self) -> None:
        engine = Engine(RUNTIME, MODULE)
        for operation, data, status in [
            ("begin", b"a.log", OUT_OF_ORDER),
            ("push", b"text", OUT_OF_ORDER),
            ("finish", b"", OUT_OF_ORDER),
            ("redact_push", b"text", OUT_OF_ORDER),
            ("redact_finish", b"", OUT_OF_ORDER),
            ("redact_notes", b"", OUT_OF_ORDER),
            ("start", b"\xff", BAD_REQUEST),
            ("start", b"[" * 100_000, BAD_REQUEST),
            ("start", b'{"lang":"tlh"}', BAD_REQUEST),
            ("start", b'{"now":"yesterday"}', BAD_REQUEST),
            ("start", b'{"colour":true}', BAD_REQUEST),
            ("start", b'{"ignore":["no.such"]}', UNKNOWN_ID),
            ("finish", b'{"width":-1}', BAD_REQUEST),
            ("explain", b"", BAD_REQUEST),
            ("explain", b'{"id":"no.such"}', UNKNOWN_ID),
            ("add_rules", b'{"name":"a.toml","text":"[["}', BAD_RULES),
        ]:
            with self.subTest(operation=operation, data=data[:40]):
                with self.assertRaises(RefusedError) as refusal:
                    engine.call(operation, data)
                self.assertEqual(refusal.exception.status, status)
                self.assertTrue(str(refusal.exception))
        self.assertEqual(diagnose(engine, 4096), diagnose(Engine(RUNTIME, MODULE), 4096))
