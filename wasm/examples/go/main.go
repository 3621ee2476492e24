// Diagnoses files in a sandbox: diagnose MODULE FILE...
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/bytecodealliance/wasmtime-go/v48"
)

const abiVersion = 1

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal("usage: diagnose MODULE FILE...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(modulePath string, paths []string) error {
	engine, err := load(modulePath)
	if err != nil {
		return err
	}
	options := fmt.Appendf(nil, `{"now": %q}`, time.Now().Format(time.RFC3339))
	if _, err := engine.call("start", options); err != nil {
		return err
	}
	for _, path := range paths {
		if err := engine.addFile(path); err != nil {
			return err
		}
	}
	output, err := engine.call("finish", nil)
	if err != nil {
		return err
	}

	var report struct {
		Summary  string
		Findings []struct{ ID, Title string }
	}
	if err := json.Unmarshal(output, &report); err != nil {
		return err
	}
	fmt.Println(report.Summary)
	for _, finding := range report.Findings {
		fmt.Printf("%s: %s\n", finding.ID, finding.Title)
	}
	return nil
}

// An engine is one instance of the module.
type engine struct {
	store    *wasmtime.Store
	instance *wasmtime.Instance
}

func load(path string) (*engine, error) {
	store := wasmtime.NewStore(wasmtime.NewEngine())
	store.Limiter(512<<20, -1, -1, -1, -1)
	module, err := wasmtime.NewModuleFromFile(store.Engine, path)
	if err != nil {
		return nil, err
	}
	instance, err := wasmtime.NewInstance(store, module, nil)
	if err != nil {
		return nil, err
	}
	e := &engine{store, instance}
	if version, err := e.invoke("abi_version"); err != nil {
		return nil, err
	} else if version != abiVersion {
		return nil, fmt.Errorf("the module has ABI version %d, not %d", version, abiVersion)
	}
	return e, nil
}

func (e *engine) addFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := e.call("begin", []byte(path)); err != nil {
		return err
	}
	_, err = io.Copy(e, file)
	return err
}

// Write adds a chunk to the current source.
func (e *engine) Write(chunk []byte) (int, error) {
	if _, err := e.call("push", chunk); err != nil {
		return 0, err
	}
	return len(chunk), nil
}

// call runs an operation on input, and returns its output.
func (e *engine) call(operation string, input []byte) ([]byte, error) {
	address, err := e.invoke("input", int32(len(input)))
	if err != nil {
		return nil, err
	}
	if address == 0 {
		return nil, errors.New("the input does not fit in the module's memory")
	}
	copy(e.memory()[address:], input)
	status, err := e.invoke(operation)
	if err != nil {
		return nil, err
	}
	address, addressErr := e.invoke("output")
	length, lengthErr := e.invoke("output_length")
	if err := errors.Join(addressErr, lengthErr); err != nil {
		return nil, err
	}
	output := bytes.Clone(e.memory()[address:][:length])
	if status != 0 {
		return nil, fmt.Errorf("%s: %s", operation, output)
	}
	return output, nil
}

// memory is valid until the next call, which may grow it.
func (e *engine) memory() []byte {
	return e.instance.GetExport(e.store, "memory").Memory().UnsafeData(e.store)
}

func (e *engine) invoke(name string, arguments ...any) (uint32, error) {
	function := e.instance.GetFunc(e.store, "diagnose_"+name)
	if function == nil {
		return 0, fmt.Errorf("the module does not export diagnose_%s", name)
	}
	result, err := function.Call(e.store, arguments...)
	if err != nil {
		return 0, err
	}
	return uint32(result.(int32)), nil
}
