package ops

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ortolan/core/tensor"
)

var update = flag.Bool("update", false, "rewrite docs/operators.md")

const updateCommand = "go test ./core/ops -run TestOperatorTable -update"

// fastProviders are the folders of the providers besides the portable one. Each gets a column, with its own name.
var fastProviders = []string{"wasm/simd", "webgpu"}

const preface = `# Operators

Ortolan runs the %d operators below. Training operators and ImageDecoder are out of scope. Loading a model reports every unsupported operator in it at once.

This page is generated from the registry and the source, and a test fails when it is stale. To rewrite it:

    %s

| Column | Meaning |
|---|---|
| Opsets | The versions of the domain in which the operator is accepted. Those of the default domain end at %d. Some operators are also accepted before the opset that introduced them. |
| Types | The element types of the first input that the registry admits. An operator may restrict them further, and then names the type that it expected. |
| Primitives | What the operator can lower to, over all its attributes and inputs, before the optimiser fuses anything. Host is Go code within a run. *Go* marks an operator that runs between the segments of a graph, because its shapes or its control flow depend on data. A dash means that it needs no kernel. |
| One for each provider | *yes* where the provider has kernels for all those primitives, *part* where it has some, and *no* where it has none. |

The portable provider runs every operator and type, and takes each step that another provider leaves. A provider with kernels for a primitive may still leave some of its types and functions, such as float64 products and functions in SIMD. ` + "`session.placement`" + ` says what ran where.
`

func TestOperatorTable(t *testing.T) {
	path, page := filepath.Join("..", "..", "docs", "operators.md"), operatorTable(t)
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(path); err != nil || string(written) != page {
		t.Fatalf("docs/operators.md is stale; run %s", updateCommand)
	}
}

func operatorTable(t *testing.T) string {
	code, primitives := readSource(t), dispatched(t, filepath.Join("..", "cpu"))
	delete(primitives, "Literal") // It holds sizes, and computes nothing.
	columns, kernels := []string{"Operator", "Opsets", "Types", "Primitives"}, []map[string]bool{}
	for _, folder := range fastProviders {
		columns, kernels = append(columns, filepath.Base(folder)), append(kernels, dispatched(t, filepath.Join("..", "..", folder)))
	}
	page, schemas := &strings.Builder{}, All()
	fmt.Fprintf(page, preface, len(schemas), updateCommand, LatestOpset)
	for i, schema := range schemas {
		if i == 0 || schema.Domain != schemas[i-1].Domain {
			fmt.Fprintf(page, "\n## %s\n\n| %s |\n|%s\n", cmp.Or(schema.Domain, "ai.onnx"), strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
		}
		op := registry[[2]string{schema.Domain, schema.Name}]
		var used []string
		if op.lower != nil {
			emitted := code.emitted(op)
			used = slices.DeleteFunc(slices.Sorted(maps.Keys(primitives)), func(name string) bool { return !emitted[name] })
		} else {
			used = []string{"*Go*"}
		}
		row := []string{op.Name, opsetRange(op), admittedTypes(op), cmp.Or(strings.Join(used, ", "), "–")}
		for _, has := range kernels {
			row = append(row, coverage(used, has))
		}
		fmt.Fprintf(page, "| %s |\n", strings.Join(row, " | "))
	}
	return page.String()
}

func opsetRange(op *Operator) string {
	switch op.until {
	case 0:
		return fmt.Sprintf("%d+", op.Since)
	case op.Since:
		return fmt.Sprint(op.Since)
	}
	return fmt.Sprintf("%d–%d", op.Since, op.Until)
}

func admittedTypes(op *Operator) string {
	switch {
	case op.noInputs:
		return "–"
	case op.types == tensor.Any:
		return "any"
	}
	var names []string
	left := op.types
	for _, family := range []struct {
		class tensor.Class
		name  string
	}{
		{tensor.Floats, "floats"}, {tensor.Integers, "integers"}, {tensor.Signed, "signed integers"}, {tensor.Unsigned, "unsigned integers"},
		{tensor.Bools, "bool"}, {tensor.Strings, "string"}, {tensor.Opaque, "complex"},
	} {
		if left&family.class == family.class {
			names, left = append(names, family.name), left&^family.class
		}
	}
	return strings.Join(names, ", ")
}

func coverage(used []string, has map[string]bool) string {
	missing := slices.DeleteFunc(slices.Clone(used), func(name string) bool { return has[name] && name != "Host" })
	switch len(missing) {
	case 0:
		return "yes"
	case len(used):
		return "no"
	}
	return "part"
}
