module example.com/diagnose

go 1.22

require github.com/bytecodealliance/wasmtime-go/v48 v48.0.0
