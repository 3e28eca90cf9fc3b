package main

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi-yaml/pkg/pulumiyaml"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
)

type object = map[string]any

var documentedDefault = regexp.MustCompile("Defaults to `(.*)`")

// provider keeps no cloud: a resource's outputs are its inputs, and some made from its id.
type provider struct {
	spec schema.PackageSpec
	// What its state hooks make of old state, by resource name. It knows nothing of sdkshift's plans.
	converted map[string]object
}

func newProvider(schemaFile string, convertedFiles []string) *provider {
	p := &provider{}
	readJSON(schemaFile, &p.spec)
	for _, file := range convertedFiles {
		readJSON(file, &p.converted)
	}
	return p
}

func (p *provider) LoadPackage(context.Context, *schema.PackageDescriptor) (pulumiyaml.Package, error) {
	bound := must(schema.ImportSpec(p.spec, nil, schema.ValidationOptions{}))
	return pulumiyaml.NewResourcePackage(bound.Reference()), nil
}

func (p *provider) Close() {}

func (p *provider) loader() *deploytest.ProviderLoader {
	load := func() (plugin.Provider, error) {
		return &deploytest.Provider{CheckF: p.check, CreateF: p.create, DiffF: p.diff}, nil
	}
	return deploytest.NewProviderLoader("mini", semver.MustParse(p.spec.Version), load, deploytest.WithoutGrpc)
}

func (p *provider) check(_ context.Context, request plugin.CheckRequest) (plugin.CheckResponse, error) {
	inputs := request.News.Mappable()
	p.fillDefaults(inputs, p.spec.Resources[string(request.URN.Type())].InputProperties)
	return plugin.CheckResponse{Properties: resource.NewPropertyMapFromMap(inputs)}, nil
}

// fillDefaults lists what it fills in under `__defaults`, as Pulumi's Terraform bridge does.
func (p *provider) fillDefaults(inputs object, properties map[string]schema.PropertySpec) {
	filled := []any{}
	for name, property := range properties {
		if inner, isObject := inputs[name].(object); isObject && property.Ref != "" {
			p.fillDefaults(inner, p.spec.Types[strings.TrimPrefix(property.Ref, "#/types/")].Properties)
		}
		if found := documentedDefault.FindStringSubmatch(property.Description); found != nil && inputs[name] == nil {
			var value any = found[1]
			if property.Type != "string" {
				check(json.Unmarshal([]byte(found[1]), &value))
			}
			inputs[name], filled = value, append(filled, name)
		}
	}
	inputs["__defaults"] = filled
}

func (p *provider) create(_ context.Context, request plugin.CreateRequest) (plugin.CreateResponse, error) {
	id, spec := request.URN.Name()+"-id", p.spec.Resources[string(request.URN.Type())]
	outputs := bare(request.Properties.Mappable()).(object)
	for name := range spec.Properties {
		if _, isInput := spec.InputProperties[name]; !isInput {
			outputs[name] = name + ":" + id
		}
	}
	return plugin.CreateResponse{ID: resource.ID(id), Properties: resource.NewPropertyMapFromMap(outputs)}, nil
}

func (p *provider) diff(_ context.Context, request plugin.DiffRequest) (plugin.DiffResult, error) {
	state, isConverted := p.converted[request.URN.Name()]
	if !isConverted {
		state = request.OldOutputs.Mappable()
	}
	inputs, result := bare(request.NewInputs.Mappable()).(object), plugin.DiffResult{Changes: plugin.DiffNone}
	for name, property := range p.spec.Resources[string(request.URN.Type())].InputProperties {
		if _, isList := state[name].([]any); isList && property.Type != "array" {
			return result, fmt.Errorf("%s: %s in the state is a list", request.URN.Name(), name)
		}
		if !reflect.DeepEqual(state[name], inputs[name]) {
			result.Changes = plugin.DiffSome
			result.ChangedKeys = append(result.ChangedKeys, resource.PropertyKey(name))
			if property.WillReplaceOnChanges {
				result.ReplaceKeys = append(result.ReplaceKeys, resource.PropertyKey(name))
			}
		}
	}
	return result, nil
}

// bare removes `__defaults` from an object and those inside it.
func bare(value any) any {
	if members, isObject := value.(object); isObject {
		delete(members, "__defaults")
		for _, member := range members {
			bare(member)
		}
	}
	return value
}
