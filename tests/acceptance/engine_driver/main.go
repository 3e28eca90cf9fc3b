// Deploys or previews a YAML program with Pulumi's engine and a provider that a schema describes.
//
//	driver up|preview PROGRAM_FOLDER STATE_FILE SCHEMA_FILE [CONVERTED_FILE]
//
// It prints, by resource name, each operation other than "same", and "error" where one failed.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi-yaml/pkg/pulumiyaml"
	"github.com/pulumi/pulumi/pkg/v3/engine"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy"
	"github.com/pulumi/pulumi/pkg/v3/resource/deploy/deploytest"
	"github.com/pulumi/pulumi/pkg/v3/resource/stack"
	"github.com/pulumi/pulumi/pkg/v3/secrets/b64"
	"github.com/pulumi/pulumi/pkg/v3/util/cancel"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// export is what `pulumi stack export` prints.
type export struct {
	Version    int                   `json:"version"`
	Deployment *apitype.DeploymentV3 `json:"deployment"`
}

func main() {
	isPreview, folder, stateFile := os.Args[1] == "preview", os.Args[2], os.Args[3]
	mini := newProvider(os.Args[4], os.Args[5:])
	background := context.Background()

	target := &deploy.Target{
		Name:      tokens.MustParseStackName("prod"),
		Config:    config.Map{},
		Decrypter: config.NopDecrypter,
	}
	if isPreview {
		var saved export
		readJSON(stateFile, &saved)
		target.Snapshot = must(stack.DeserializeDeploymentV3(background, *saved.Deployment, b64.Base64SecretsProvider))
	}

	events, operations := make(chan engine.Event), make(chan map[string][]string)
	go func() { operations <- collect(events) }()
	cancellation, _ := cancel.NewContext(background)
	journal := engine.NewTestJournal()
	var host plugin.Host
	runtime := yamlRuntime(folder, mini, func() string { return host.ServerAddr() })
	quiet := diag.DefaultSink(io.Discard, os.Stderr, diag.FormatOptions{Color: colors.Never})
	host = deploytest.NewPluginHost(quiet, quiet, runtime, mini.loader())
	project := &workspace.Project{Name: "shop", Runtime: workspace.NewProjectRuntimeInfo("yaml", nil)}
	_, _, failure := engine.Update(
		engine.UpdateInfo{Root: folder, Project: project, Target: target},
		&engine.Context{Cancel: cancellation, Events: events, SnapshotManager: journal, PluginManager: installed{}},
		engine.UpdateOptions{Host: host},
		isPreview,
	)
	close(events)
	found := <-operations
	if failure != nil {
		fmt.Fprintln(os.Stderr, failure)
		found["the run"] = []string{"error"}
	} else if !isPreview {
		snapshot := must(journal.Snap(nil))
		snapshot.SecretsManager = b64.NewBase64SecretsManager()
		saved := export{3, must(stack.SerializeDeployment(background, snapshot, false))}
		check(os.WriteFile(stateFile, must(json.MarshalIndent(saved, "", "  ")), 0o600))
	}
	check(json.NewEncoder(os.Stdout).Encode(found))
}

// yamlRuntime runs the program as the YAML language plugin does, type check included.
func yamlRuntime(folder string, mini *provider, engineAddress func() string) plugin.LanguageRuntime {
	return deploytest.NewLanguageRuntime(func(run plugin.RunInfo, _ *deploytest.ResourceMonitor) error {
		template, problems, err := pulumiyaml.LoadDir(folder)
		check(err)
		if problems.HasErrors() {
			return problems
		}
		program := must(pulumi.NewContext(context.Background(), pulumi.RunInfo{
			Project:     run.Project,
			Stack:       run.Stack,
			DryRun:      run.DryRun,
			EngineAddr:  engineAddress(),
			MonitorAddr: run.MonitorAddress,
		}))
		defer program.Close()
		return pulumi.RunWithContext(program, func(program *pulumi.Context) error {
			return pulumiyaml.RunTemplate(program, template, nil, mini)
		})
	})
}

func collect(events <-chan engine.Event) map[string][]string {
	found := map[string][]string{}
	add := func(name, operation string) {
		if !slices.Contains(found[name], operation) {
			found[name] = append(found[name], operation)
		}
	}
	for event := range events {
		switch payload := event.Payload().(type) {
		case engine.ResourcePreEventPayload:
			if step := payload.Metadata; step.Op != deploy.OpSame && step.Logical {
				add(step.URN.Name(), string(step.Op))
			}
		case engine.DiagEventPayload:
			if payload.Severity == diag.Error {
				fmt.Fprint(os.Stderr, payload.Message)
				if payload.URN != "" {
					add(payload.URN.Name(), "error")
				}
			}
		}
	}
	return found
}

// installed keeps the engine from downloading plugins.
type installed struct{ engine.PluginManager }

func (installed) HasPlugin(context.Context, workspace.PluginDescriptor) bool { return true }
func (installed) HasPluginGTE(context.Context, workspace.PluginDescriptor) (bool, *semver.Version, error) {
	return true, nil, nil
}
func (installed) GetPluginPath(context.Context, diag.Sink, workspace.PluginDescriptor, []workspace.ProjectPlugin) (string, error) {
	return "installed", nil
}

func readJSON(path string, into any) {
	check(json.Unmarshal(must(os.ReadFile(path)), into))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
