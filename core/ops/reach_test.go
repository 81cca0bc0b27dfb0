package ops

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// source is the checked code of packages ops and ir. It shows which primitives a definition can emit, for any attributes and inputs.
type source struct {
	files *token.FileSet
	info  types.Info
	// parts are the declarations, with each statement of an init function as one of its own. declared finds them by where a name is defined.
	parts    []ast.Node
	declared map[string]ast.Node
}

func parseFolder(t *testing.T, files *token.FileSet, folder string) (parsed []*ast.File) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			var file *ast.File
			file, err = parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
			parsed = append(parsed, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func readSource(t *testing.T) *source {
	s := &source{files: token.NewFileSet(), info: types.Info{Uses: map[*ast.Ident]types.Object{}}, declared: map[string]ast.Node{}}
	config := types.Config{Importer: importer.ForCompiler(s.files, "source", nil)}
	for _, name := range []string{"ops", "ir"} {
		files := parseFolder(t, s.files, filepath.Join("..", name))
		if _, err := config.Check("ortolan/core/"+name, s.files, files, &s.info); err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			s.index(file)
		}
	}
	return s
}

func (s *source) index(file *ast.File) {
	add := func(part ast.Node, names ...*ast.Ident) {
		s.parts = append(s.parts, part)
		for _, name := range names {
			s.declared[s.place(name.Pos())] = part
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ValueSpec:
			add(node, node.Names...)
		case *ast.FuncDecl:
			if node.Name.Name != "init" {
				add(node, node.Name)
				break
			}
			for _, statement := range node.Body.List {
				add(statement)
			}
		default:
			return true
		}
		return false
	})
}

func lastTwo(path string) string {
	return filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path))
}

// place is the same for both readings of package ir: the one above, and the importer's.
func (s *source) place(pos token.Pos) string {
	position := s.files.Position(pos)
	position.Filename = lastTwo(position.Filename)
	return position.String()
}

// around finds the part that holds a function's code.
func (s *source) around(function any) ast.Node {
	pc := reflect.ValueOf(function).Pointer()
	file, line := runtime.FuncForPC(pc).FileLine(pc)
	for _, part := range s.parts {
		if from, to := s.files.Position(part.Pos()), s.files.Position(part.End()); lastTwo(from.Filename) == lastTwo(file) && from.Line <= line && line <= to.Line {
			return part
		}
	}
	return nil
}

// mentions yields what each name in a part refers to.
func (s *source) mentions(part ast.Node, yield func(types.Object)) {
	ast.Inspect(part, func(node ast.Node) bool {
		if name, ok := node.(*ast.Ident); ok && s.info.Uses[name] != nil {
			yield(s.info.Uses[name])
		}
		return true
	})
}

// isHelper reports whether a part is a function that makes definitions from its arguments, and is not one itself.
func isHelper(part ast.Node) bool {
	function, ok := part.(*ast.FuncDecl)
	return ok && types.ExprString(function.Type.Params.List[0].Type) != "*Call"
}

// roots gives the parts that make up an operator's definition. Where a helper has defined the operator, those are the
// helper and its callers, which pass it functions: the callers that have either end of the operator's name, or else all.
func (s *source) roots(op *Operator) []ast.Node {
	part := s.around(op.source)
	if !isHelper(part) {
		return []ast.Node{part}
	}
	all, named := []ast.Node{part}, []ast.Node{part}
	for _, caller := range s.parts {
		calls, names := false, false
		s.mentions(caller, func(object types.Object) { calls = calls || s.declared[s.place(object.Pos())] == part })
		ast.Inspect(caller, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok {
				text := strings.Trim(literal.Value, `"`)
				names = names || text != "" && (strings.HasPrefix(op.Name, text) || strings.HasSuffix(op.Name, text))
			}
			return calls
		})
		if calls {
			all = append(all, caller)
		}
		if calls && names {
			named = append(named, caller)
		}
	}
	if len(named) > 1 {
		return named
	}
	return all
}

// wrapped gives, for an operator that lowers another from the registry, the one whose name its own ends with.
func wrapped(op *Operator) *Operator {
	for i := range op.Name {
		if inner := registry[[2]string{"", op.Name[i:]}]; inner != nil {
			return inner
		}
	}
	return op
}

// emitted lists the types of package ir that an operator's definition constructs, itself or through the functions that it names.
func (s *source) emitted(op *Operator) map[string]bool {
	found, seen := map[string]bool{}, map[ast.Node]bool{}
	for pending := s.roots(op); len(pending) > 0; pending = pending[1:] {
		ast.Inspect(pending[0], func(node ast.Node) bool {
			if literal, ok := node.(*ast.CompositeLit); ok && literal.Type != nil {
				s.mentions(literal.Type, func(object types.Object) {
					found[object.Name()] = found[object.Name()] || object.Pkg() != nil && object.Pkg().Name() == "ir"
				})
			}
			return true
		})
		s.mentions(pending[0], func(object types.Object) {
			if part := s.declared[s.place(object.Pos())]; part != nil && !seen[part] {
				seen[part], pending = true, append(pending, part)
				if object.Name() == "Lower" {
					pending = append(pending, s.roots(wrapped(op))...)
				}
			}
		})
	}
	return found
}

// dispatched lists the primitives that the code in a folder picks out of a step.
func dispatched(t *testing.T, folder string) map[string]bool {
	names := map[string]bool{}
	note := func(list ...ast.Expr) {
		for _, e := range list {
			if name, ok := strings.CutPrefix(types.ExprString(e), "ir."); ok {
				names[name] = true
			}
		}
	}
	for _, file := range parseFolder(t, token.NewFileSet(), folder) {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CaseClause:
				note(node.List...)
			case *ast.TypeAssertExpr:
				note(node.Type)
			case *ast.SelectorExpr:
				if node.Sel.Name == "Moves" {
					names["View"], names["Concat"], names["Pad"] = true, true, true
				}
			}
			return true
		})
	}
	return names
}
