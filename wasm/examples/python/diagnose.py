"""Diagnoses files in a sandbox: `diagnose.py MODULE FILE...`."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path

import wasmtime

ABI_VERSION = 1
CHUNK = 256 * 1024


class RefusedError(Exception):
    """The module refused a call. It takes further ones."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Engine:
    """One instance of the module."""

    def __init__(self, runtime: wasmtime.Engine, module: wasmtime.Module) -> None:
        self._store = wasmtime.Store(runtime)
        self._store.set_limits(memory_size=512 << 20)
        self._exports = wasmtime.Instance(self._store, module, []).exports(self._store)
        if self._invoke("abi_version") != ABI_VERSION:
            raise ValueError("the module has another ABI version")

    def call(self, operation: str, data: bytes = b"") -> bytes:
        """Runs an operation on `data`, and returns its output."""
        memory = self._exports["memory"]
        assert isinstance(memory, wasmtime.Memory)
        address = self._invoke("input", len(data))
        if address == 0:
            raise MemoryError("the input does not fit in the module's memory")
        if data:
            memory.write(self._store, data, address)
        status = self._invoke(operation)
        start = self._invoke("output")
        output = bytes(memory.read(self._store, start, start + self._invoke("output_length")))
        if status != 0:
            raise RefusedError(status, output.decode())
        return output

    def _invoke(self, name: str, *arguments: int) -> int:
        function = self._exports[f"diagnose_{name}"]
        assert isinstance(function, wasmtime.Func)
        result = function(self._store, *arguments)
        assert isinstance(result, int)
        return result & 0xFFFF_FFFF  # wasmtime takes an i32 as signed


def main(module_path: str, paths: list[str]) -> None:
    runtime = wasmtime.Engine()
    engine = Engine(runtime, wasmtime.Module.from_file(runtime, module_path))
    engine.call("start", json.dumps({"now": datetime.now(UTC).isoformat()}).encode())
    for path in paths:
        engine.call("begin", path.encode())
        with Path(path).open("rb") as file:
            while chunk := file.read(CHUNK):
                engine.call("push", chunk)
    report = json.loads(engine.call("finish"))

    print(report["summary"])
    for finding in report["findings"]:
        print(f"{finding['id']}: {finding['title']}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("usage: diagnose.py MODULE FILE...")
    main(sys.argv[1], sys.argv[2:])
