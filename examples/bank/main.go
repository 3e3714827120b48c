// Bank is a complete program around the toolkit: Python in the sandbox, a transfer that needs approval,
// and a refund tool that appears once a customer has been verified. Run it with `go run ./examples/bank`.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/belljar/belljar/runtimes/python"
	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

type transfer struct {
	From   string  `json:"from" description:"The account to debit." pattern:"^[0-9]{8}$"`
	To     string  `json:"to" description:"The account to credit." pattern:"^[0-9]{8}$"`
	Amount float64 `json:"amount" exclusiveMinimum:"0" maximum:"50000" multipleOf:"0.01"`
}

// Validate has the rule that spans fields. It runs before anyone is asked to approve.
func (t transfer) Validate() error {
	if t.From == t.To {
		return errors.New("from and to must be different accounts")
	}
	return nil
}

type verification struct {
	Code string `json:"code" description:"The code that the customer was sent." secret:"true"`
}

type refund struct {
	Customer string `json:"customer"` // filled in by the host; the model never sees it
	Order    int64  `json:"order"`
}

func newKit(py *python.Interpreter) (*toolkit.Kit, error) {
	kit := toolkit.New(toolkit.Options{})
	send, err1 := toolkit.Func(toolkit.Spec{Name: "transfer", Description: "Move money between two accounts.", Risk: toolkit.High},
		func(_ context.Context, t transfer) (string, error) {
			return fmt.Sprintf("sent %.2f from %s to %s", t.Amount, t.From, t.To), nil
		})
	verify, err2 := toolkit.Func(toolkit.Spec{Name: "verify_identity", Description: "Check that the customer is who they say.", Risk: toolkit.Medium},
		func(ctx context.Context, v verification) (string, error) {
			if v.Code != "004217" { // a real bank would ask its identity service, and count the tries
				return "", toolkit.Refuse("that is not the code")
			}
			call := toolkit.InvocationOf(ctx)
			return "verified", kit.Grant(ctx, call.Agent, call.Subject, "refund")
		})
	repay, err3 := toolkit.Func(toolkit.Spec{Name: "refund", Description: "Refund an order.", Risk: toolkit.Medium, GrantOnly: true, SubjectAs: "customer"},
		func(_ context.Context, r refund) (string, error) {
			return fmt.Sprintf("refunded order %d to %s", r.Order, r.Customer), nil
		})
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	return kit, kit.Register(send, verify, repay, sandboxed.ExecutePython(py, nil)) // a nil policy grants nothing
}

func main() {
	ctx := context.Background()
	must(image.Build(ctx, image.Base, image.Options{})) // quick after the first time
	py := must(python.New(ctx, python.Options{}))
	defer py.Close()
	kit := must(newKit(py))

	// Each of these stands for a model's tool call. The subject comes from your own login, never from the model.
	call := func(subject, tool, arguments string) toolkit.Outcome {
		return must(kit.Call(ctx, toolkit.Call{Agent: "teller", Subject: subject, Tool: tool, Arguments: []byte(arguments)}))
	}
	var result sandboxed.Result
	check(json.Unmarshal(call("user-17", "execute_python", `{"code": "round(1200 * 1.035 ** 3, 2)"}`).Value, &result))
	fmt.Println(result.Text())

	show(call("user-17", "transfer", `{"from": "00420017", "to": "00420017", "amount": 10}`))
	show(call("user-17", "transfer", `{"from": "00420017", "amount": 50001}`))
	waiting := call("user-17", "transfer", `{"from": "00420017", "to": "00990001", "amount": "1330.46"}`)
	fmt.Println(waiting.Status)
	for _, approval := range must(kit.Approvals(ctx)) { // what you would show to a person
		fmt.Println(approval.Text())
		check(kit.Decide(ctx, approval.ID, toolkit.Decision{Approve: true, Approver: "back-office"}))
	}
	show(must(kit.Wait(ctx, waiting.ID)))

	fmt.Println(call("user-17", "refund", `{"order": 7}`).Status)
	show(call("user-17", "verify_identity", `{"code": "004217"}`))
	show(call("user-17", "refund", `{"order": 7}`))
	fmt.Println(call("user-18", "refund", `{"order": 7}`).Status)
}

func show(outcome toolkit.Outcome) { fmt.Println(outcome.Status, outcome.Error+string(outcome.Value)) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
