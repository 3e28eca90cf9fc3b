// Runs each program under the core SDK's mocks, and prints all that it asks of the engine.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type mocks struct {
	sync.Mutex
	program string
	// What the cloud adds to the inputs, for each type token.
	computed map[string]map[string]any
}

func (m *mocks) record(token, name string, inputs resource.PropertyMap, options any) resource.PropertyMap {
	m.Lock()
	defer m.Unlock()
	line, _ := json.Marshal([]any{m.program, token, name, inputs.Mappable(), options})
	fmt.Println(string(line))
	outputs := resource.NewPropertyMapFromMap(m.computed[token])
	for key, value := range inputs {
		outputs[key] = value
	}
	return outputs
}

func (m *mocks) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	aliases := append([]string{}, args.RegisterRPC.GetAliasURNs()...)
	for _, alias := range args.RegisterRPC.GetAliases() {
		aliases = append(aliases, alias.GetSpec().GetType()+alias.GetUrn())
	}
	options := map[string]any{
		"aliases":       aliases,
		"ignoreChanges": args.RegisterRPC.GetIgnoreChanges(),
		"protect":       args.RegisterRPC.GetProtect(),
	}
	return args.Name + "-id", m.record(args.TypeToken, args.Name, args.Inputs, options), nil
}

func (m *mocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) {
	return m.record(args.Token, "", args.Args, map[string]any{}), nil
}

// Its arguments are a program's name, and what the cloud computes as JSON.
func main() {
	m := &mocks{program: os.Args[1]}
	if err := json.Unmarshal([]byte(os.Args[2]), &m.computed); err != nil {
		panic(err)
	}
	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		if err := programs[m.program](ctx); err != nil {
			return err
		}
		var exports pulumi.CustomResourceState
		return ctx.RegisterResource("test:index:Exports", "all", pulumi.Map(ctx.GetCurrentExportMap()), &exports)
	}, pulumi.WithMocks("infra", "dev", m))
	if err != nil {
		panic(err)
	}
}
