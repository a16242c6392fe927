// Command judge says what Flux and Argo CD make of resources. It reads a JSON list of cases, and writes their verdicts.
//
// Flux's verdict is that of kstatus, the library that it uses. Argo CD's is that of a health check, run by the Lua
// interpreter that Argo CD uses and with no library that it withholds.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

type testCase struct {
	Resource    unstructured.Unstructured `json:"resource"`
	HealthCheck string                    `json:"healthCheck"`
}

type verdict struct {
	Flux        string `json:"flux"`
	FluxMessage string `json:"fluxMessage"`
	Argo        string `json:"argo"`
	ArgoMessage string `json:"argoMessage"`
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "judge:", err)
		os.Exit(1)
	}
}

func run() error {
	var cases []testCase
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		return err
	}
	verdicts := make([]verdict, len(cases))
	for i, each := range cases {
		flux, err := status.Compute(&each.Resource)
		if err != nil {
			return fmt.Errorf("kstatus: %w", err)
		}
		health, message, err := check(each.HealthCheck, each.Resource.Object)
		if err != nil {
			return fmt.Errorf("health check: %w", err)
		}
		verdicts[i] = verdict{flux.Status.String(), flux.Message, health, message}
	}
	return json.NewEncoder(os.Stdout).Encode(verdicts)
}

func check(script string, resource map[string]any) (health, message string, err error) {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	lua.OpenTable(state)
	state.SetTop(0)
	state.SetGlobal("obj", toLua(state, resource))
	if err := state.DoString(script); err != nil {
		return "", "", err
	}
	result, ok := state.Get(-1).(*lua.LTable)
	if !ok {
		return "", "", errors.New("it returned no table")
	}
	return lua.LVAsString(result.RawGetString("status")), lua.LVAsString(result.RawGetString("message")), nil
}

func toLua(state *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case int64:
		return lua.LNumber(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		list := state.NewTable()
		for _, item := range value {
			list.Append(toLua(state, item))
		}
		return list
	case map[string]any:
		fields := state.NewTable()
		for key, item := range value {
			fields.RawSetString(key, toLua(state, item))
		}
		return fields
	}
	return lua.LNil
}
