// Package meter runs Starlark within bounds. The interpreter counts steps, but one step can
// allocate gigabytes, so the program is rewritten to pay for each value before it makes it.
package meter

import (
	"errors"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Limits bound one run. Bytes counts all the data that the program handles, not only what it keeps.
type Limits struct {
	Steps    uint64
	Bytes    int
	Deadline time.Time
}

// Run executes a file, which it changes, and adds its variables to globals. It gives the bytes used.
func Run(file *syntax.File, globals starlark.StringDict, limits Limits) (int, error) {
	if err := instrument(file); err != nil {
		return 0, err
	}
	account := &account{left: limits.Bytes}
	for name, wrap := range map[string]func(starlark.Value) (starlark.Value, error){
		payValue:   func(v starlark.Value) (starlark.Value, error) { return v, account.pay(account.size(v)) },
		payOperand: func(v starlark.Value) (starlark.Value, error) { return operand{v, account}, nil },
		payCall:    func(v starlark.Value) (starlark.Value, error) { return account.callee(v), nil },
	} {
		globals[name] = starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
			return wrap(args[0])
		})
	}
	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
	thread.SetMaxExecutionSteps(limits.Steps)
	timer := time.AfterFunc(time.Until(limits.Deadline), func() { thread.Cancel("it takes too long") })
	defer timer.Stop()
	err := starlark.ExecREPLChunk(file, thread, globals)
	return limits.Bytes - account.left, err
}

// The functions that instrument adds calls to. No program can spell their names.
const (
	payValue   = "$value"
	payOperand = "$operand"
	payCall    = "$call"
)

// maxNesting keeps the compiler's recursion off the end of the stack.
const maxNesting = 2000

func instrument(file *syntax.File) (err error) {
	type site struct {
		expr *syntax.Expr
		name string
	}
	var sites []site
	depth := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		if depth == maxNesting {
			err = errors.New("an expression is too long or too deeply nested")
			return false
		}
		depth++
		switch node := node.(type) {
		case *syntax.CallExpr:
			sites = append(sites, site{&node.Fn, payCall})
			for _, arg := range node.Args {
				if spread, ok := arg.(*syntax.UnaryExpr); ok {
					sites = append(sites, site{&spread.X, payValue})
				}
			}
		case *syntax.BinaryExpr:
			switch node.Op {
			case syntax.EQ, syntax.AND, syntax.OR: // the first is a keyword argument
			case syntax.PLUS, syntax.STAR, syntax.PERCENT, syntax.PIPE:
				sites = append(sites, site{&node.X, payOperand})
			default:
				sites = append(sites, site{&node.X, payValue})
			}
		case *syntax.AssignStmt:
			if node.Op == syntax.STAR_EQ || node.Op == syntax.PERCENT_EQ {
				err = syntax.Error{Pos: node.OpPos, Msg: node.Op.String() + " is not supported; write the operation out"}
			} else if node.Op != syntax.EQ {
				sites = append(sites, site{&node.RHS, payValue})
			}
		case *syntax.SliceExpr:
			sites = append(sites, site{&node.X, payValue})
		case *syntax.IndexExpr:
			sites = append(sites, site{&node.Y, payValue})
		case *syntax.DictEntry:
			sites = append(sites, site{&node.Key, payValue})
		case *syntax.LoadStmt:
			err = syntax.Error{Pos: node.Load, Msg: "load is not supported"}
		}
		return true
	})
	if err != nil {
		return err
	}
	// Inner expressions go first, so that finding where one starts never descends far.
	for _, site := range slices.Backward(sites) {
		at := syntax.Start(*site.expr)
		*site.expr = &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: site.name}, Lparen: at, Args: []syntax.Expr{*site.expr}, Rparen: at}
	}
	return nil
}

type account struct{ left int }

func (a *account) pay(bytes int) error {
	if bytes > a.left {
		return errors.New("the file handles too much data")
	}
	a.left -= bytes
	return nil
}

// slot is what a reference to a value takes.
const slot = 16

// size measures a value with all that it holds, and stops once that is more than can be paid.
func (a *account) size(value starlark.Value) int { return measure(value, a.left, 0) }

func measure(value starlark.Value, limit, depth int) int {
	const maxDepth = 64
	total := slot
	switch value := value.(type) {
	case starlark.String:
		total += len(value)
	case starlark.Bytes:
		total += len(value)
	case starlark.Int:
		if _, small := value.Int64(); !small {
			total += value.BigInt().BitLen() * slot // arithmetic on it is slow
		}
	case starlark.Iterable:
		if depth == maxDepth || starlark.Len(value) > limit/slot {
			return limit + 1
		}
		for element := range starlark.Elements(value) {
			total += measure(element, limit-total, depth+1)
			if dict, ok := value.(*starlark.Dict); ok {
				entry, _, _ := dict.Get(element)
				total += measure(entry, limit-total, depth+1)
			}
			if total > limit {
				break
			}
		}
	}
	return total
}

// callee makes a built-in function pay for its arguments and for what it can make of them.
func (a *account) callee(value starlark.Value) starlark.Value {
	builtin, ok := value.(*starlark.Builtin)
	if !ok {
		return value
	}
	return starlark.NewBuiltin(builtin.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		cost := a.size(args)
		for _, pair := range kwargs {
			cost += a.size(pair)
		}
		if text, ok := builtin.Receiver().(starlark.String); ok {
			cost = methodCost(builtin.Name(), string(text), args, cost)
		} else if name := builtin.Name(); name == "items" || name == "keys" || name == "values" {
			cost += 4 * slot * starlark.Len(builtin.Receiver())
		} else if name == "len" {
			cost = slot
		}
		if err := a.pay(cost); err != nil {
			return nil, err
		}
		return builtin.CallInternal(thread, args, kwargs)
	})
}

// methodCost bounds the result of a string's method, given the size of its arguments.
func methodCost(method, text string, args starlark.Tuple, size int) int {
	switch {
	case method == "join" && len(args) == 1:
		return size + size/slot*len(text)
	case method == "format":
		return len(text) + size*strings.Count(text, "{")
	case method == "replace" && len(args) > 0:
		old, _ := starlark.AsString(args[0])
		return len(text) + size*strings.Count(text, old)
	case strings.Contains(method, "split"):
		return size + slot*len(text)
	}
	return size + len(text)
}

// operand is the left side of an operator whose result can be larger than either side.
type operand struct {
	starlark.Value
	account *account
}

// Binary pays for the result and then computes it.
func (o operand) Binary(op syntax.Token, right starlark.Value, _ starlark.Side) (starlark.Value, error) {
	a, b := o.account.size(o.Value), o.account.size(right)
	cost := a + b
	if text, ok := o.Value.(starlark.String); ok && op == syntax.PERCENT {
		cost = a + b*strings.Count(string(text), "%")
	} else if op == syntax.STAR {
		cost += repeats(o.Value, right)*a + repeats(right, o.Value)*b
	}
	if err := o.account.pay(cost); err != nil {
		return nil, err
	}
	return starlark.Binary(op, o.Value, right)
}

// repeats is how many copies of sequence a multiplication by count makes.
func repeats(sequence, count starlark.Value) int {
	if times, err := starlark.AsInt32(count); err == nil && starlark.Len(sequence) >= 0 {
		return max(times, 0)
	}
	return 0
}
