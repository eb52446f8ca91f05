package released

import (
	"go/constant"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	. "keyward/internal/testkit"
	"keyward/internal/testkit/source"
)

// promised are the packages that other programs may import, and those that they need to make and read the values of the first nine.
var promised = strings.Fields("identity envelope attest claim agent fleet profile adf message " +
	"fault jsonv secret keystore private reach receipt")

const backend = "keyward/backend/"

// compiled fails if the module has another name.
func compiled(t *testing.T, tree string) types.Importer {
	var paths []string
	for _, name := range promised {
		paths = append(paths, backend+name)
	}
	return source.Compiled(t, tree, paths...)
}

// checkNames covers each exported name of those packages, and every type that a program can reach from one, wherever it is declared.
func checkNames(t *testing.T, tree string) {
	old := compiled(t, tree)
	c := comparison{T: t, now: compiled(t, Root()), became: map[*types.TypeName]*types.TypeName{}}
	for _, name := range promised {
		was, is := Must(old.Import(backend+name)).Scope(), Must(c.now.Import(backend+name)).Scope()
		for _, exported := range slices.DeleteFunc(was.Names(), func(name string) bool { return !token.IsExported(name) }) {
			c.object(name+"."+exported, was.Lookup(exported), is.Lookup(exported))
		}
	}
	if c.became[Must(old.Import(backend+"internal/custody")).Scope().Lookup("State").(*types.TypeName)] == nil {
		t.Error("the types behind an alias were not reached")
	}
}

// comparison walks the types of two versions side by side.
type comparison struct {
	*testing.T
	now types.Importer
	// became pairs the module's types by where they are used, since one may move or be renamed behind an alias.
	became map[*types.TypeName]*types.TypeName
}

func (c comparison) object(name string, was, is types.Object) {
	if is == nil {
		c.Errorf("%s is gone", name)
		return
	}
	if reflect.TypeOf(was) != reflect.TypeOf(is) || !c.same(was.Type(), is.Type()) {
		c.Errorf("%s was %s, and is now %s", name, was, is)
		return
	}
	if was, isConstant := was.(*types.Const); isConstant && !constant.Compare(was.Val(), token.EQL, is.(*types.Const).Val()) {
		c.Errorf("%s was %s, and is now %s", name, was.Val().ExactString(), is.(*types.Const).Val().ExactString())
	}
}

// same reports whether a program can use one type as it used the other. What differs inside a named type is an error of its own.
func (c comparison) same(old, now types.Type) bool {
	old, now = types.Unalias(old), types.Unalias(now)
	if reflect.TypeOf(old) != reflect.TypeOf(now) {
		return false
	}
	switch old := old.(type) {
	case *types.Named:
		now := now.(*types.Named)
		return c.sameNamed(old.Origin(), now.Origin()) &&
			slices.EqualFunc(slices.Collect(old.TypeArgs().Types()), slices.Collect(now.TypeArgs().Types()), c.same)
	case *types.Signature:
		now := now.(*types.Signature)
		return old.Variadic() == now.Variadic() && c.same(old.Params(), now.Params()) && c.same(old.Results(), now.Results()) &&
			c.sameConstraints(old.TypeParams(), now.TypeParams())
	case *types.Tuple:
		return slices.EqualFunc(slices.Collect(old.Variables()), slices.Collect(now.(*types.Tuple).Variables()),
			func(was, is *types.Var) bool { return c.same(was.Type(), is.Type()) })
	case *types.Struct: // one with no name has to be written out whole
		return slices.EqualFunc(slices.Collect(old.Fields()), slices.Collect(now.(*types.Struct).Fields()),
			func(was, is *types.Var) bool { return was.Name() == is.Name() && c.same(was.Type(), is.Type()) })
	case *types.Interface: // a new method breaks whoever implements it
		now := now.(*types.Interface)
		return (old.IsMethodSet() && now.IsMethodSet() || old.String() == now.String()) &&
			slices.EqualFunc(slices.Collect(old.Methods()), slices.Collect(now.Methods()),
				func(was, is *types.Func) bool { return was.Name() == is.Name() && c.same(was.Type(), is.Type()) })
	case *types.Map:
		return c.same(old.Key(), now.(*types.Map).Key()) && c.same(old.Elem(), now.(*types.Map).Elem())
	case *types.Array:
		return old.Len() == now.(*types.Array).Len() && c.same(old.Elem(), now.(*types.Array).Elem())
	case *types.Chan:
		return old.Dir() == now.(*types.Chan).Dir() && c.same(old.Elem(), now.(*types.Chan).Elem())
	case *types.Pointer:
		return c.same(old.Elem(), now.(*types.Pointer).Elem())
	case *types.Slice:
		return c.same(old.Elem(), now.(*types.Slice).Elem())
	case *types.TypeParam:
		return old.Index() == now.(*types.TypeParam).Index()
	default:
		return types.Identical(old, now)
	}
}

func (c comparison) sameConstraints(old, now *types.TypeParamList) bool {
	return slices.EqualFunc(slices.Collect(old.TypeParams()), slices.Collect(now.TypeParams()),
		func(was, is *types.TypeParam) bool { return c.same(was.Constraint(), is.Constraint()) })
}

func (c comparison) sameNamed(old, now *types.Named) bool {
	was := old.Obj()
	if was.Pkg() == nil || !strings.HasPrefix(was.Pkg().Path(), "keyward/") {
		return old.String() == now.String()
	}
	if is, seen := c.became[was]; seen {
		return is == now.Obj()
	}
	if path := was.Pkg().Path(); was.Exported() && !strings.Contains(path, "/internal/") { // then a program may have written its name
		home, err := c.now.Import(path)
		if err != nil || home.Scope().Lookup(was.Name()) == nil || types.Unalias(home.Scope().Lookup(was.Name()).Type()) != now {
			return false
		}
	}
	c.became[was] = now.Obj()
	c.members(was.Pkg().Name()+"."+was.Name(), old, now)
	return c.sameConstraints(old.TypeParams(), now.TypeParams())
}

func (c comparison) members(name string, old, now *types.Named) {
	fields, wasStruct := old.Underlying().(*types.Struct)
	fieldsNow, isStruct := now.Underlying().(*types.Struct)
	if wasStruct && isStruct {
		c.fields(name, fields, fieldsNow)
	} else if !c.same(old.Underlying(), now.Underlying()) {
		c.Errorf("%s was %s, and is now %s", name, old.Underlying(), now.Underlying())
	}
	if types.Comparable(old) && !types.Comparable(now) {
		c.Errorf("%s can no longer be compared with ==, or be the key of a map", name)
	}
	for _, member := range selectable(old, map[types.Type]bool{}) {
		// A method that a value had must not come to need a pointer.
		was, _, _ := types.LookupFieldOrMethod(old, false, nil, member)
		needsPointer := was == nil
		was, _, _ = types.LookupFieldOrMethod(old, true, nil, member)
		if is, _, _ := types.LookupFieldOrMethod(now, needsPointer, nil, member); was != nil {
			c.object(name+"."+member, was, is)
		}
	}
}

// fields holds each to its own struct, where a literal names it, and to its name in JSON.
func (c comparison) fields(name string, old, now *types.Struct) {
	inJSON := func(fields *types.Struct, at int) string {
		key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(at)).Get("json"), ",")
		return key
	}
	for at, was := range slices.Collect(old.Fields()) {
		atNow := slices.IndexFunc(slices.Collect(now.Fields()), func(is *types.Var) bool { return is.Name() == was.Name() })
		switch {
		case !was.Exported():
		case atNow < 0:
			c.Errorf("%s has no field %s of its own", name, was.Name())
		case inJSON(old, at) != inJSON(now, atNow) && inJSON(old, at)+was.Name() != inJSON(now, atNow):
			c.Errorf("%s.%s was %q in JSON, and is now %q", name, was.Name(), inJSON(old, at), inJSON(now, atNow))
		}
	}
}

// selectable are the exported names that may follow a dot: fields and methods, and those of all that is embedded.
func selectable(kind types.Type, seen map[types.Type]bool) (names []string) {
	if pointer, isPointer := types.Unalias(kind).(*types.Pointer); isPointer {
		kind = pointer.Elem()
	}
	if seen[kind] {
		return nil
	}
	seen[kind] = true
	for method := range types.NewMethodSet(types.NewPointer(kind)).Methods() {
		names = append(names, method.Obj().Name())
	}
	if fields, isStruct := kind.Underlying().(*types.Struct); isStruct {
		for field := range fields.Fields() {
			if names = append(names, field.Name()); field.Embedded() {
				names = append(names, selectable(field.Type(), seen)...)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !token.IsExported(name) })
}
