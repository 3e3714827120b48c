// Agent is a tool loop on OpenAI's SDK, over the tools of a belljar.yaml. You are its approver.
//
//	OPENAI_API_KEY=... go run ./examples/agent -model NAME examples/library/belljar.yaml "I lost my card. I am 2023011234."
//
// OPENAI_BASE_URL points it at any server with the same API.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/openai/openai-go/v3"

	"github.com/belljar/belljar/runtimes/python/image"
	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/config"
)

const mostTurns = 10

type agent struct {
	client  openai.Client
	model   string
	kit     *toolkit.Kit
	answers *bufio.Scanner
	out     io.Writer
}

func (a agent) ask(ctx context.Context, question string) (string, error) {
	infos, err := a.kit.Tools(ctx, config.Local, "")
	exported, err2 := toolkit.Export(infos, "openai")
	chat := openai.ChatCompletionNewParams{Model: a.model, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(question)}}
	if err = errors.Join(err, err2, json.Unmarshal(exported, &chat.Tools)); err != nil {
		return "", err
	}
	for range mostTurns {
		reply, err := a.client.Chat.Completions.New(ctx, chat)
		if err != nil || len(reply.Choices) == 0 {
			return "", errors.Join(err, errors.New("the model did not reply"))
		}
		message := reply.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}
		chat.Messages = append(chat.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			outcome, err := a.call(ctx, call.Function.Name, call.Function.Arguments)
			text, err2 := json.Marshal(outcome) // a refusal too is something that the model can act on
			if err = errors.Join(err, err2); err != nil {
				return "", err
			}
			chat.Messages = append(chat.Messages, openai.ToolMessage(string(text), call.ID))
		}
	}
	return "", errors.New("the model did not come to an answer")
}

// call loops, since a script can need several approvals.
func (a agent) call(ctx context.Context, tool, arguments string) (toolkit.Outcome, error) {
	outcome, err := a.kit.Call(ctx, toolkit.Call{Agent: config.Local, Tool: tool, Arguments: []byte(arguments)})
	for err == nil && outcome.Status == toolkit.PendingApproval {
		var waiting toolkit.Record
		if waiting, _, err = a.kit.Lookup(ctx, outcome.Approval); err != nil {
			break
		}
		fmt.Fprintf(a.out, "%s\n%s\nAllow it? [y/N] ", waiting.Tool, toolkit.Approval{Arguments: waiting.Arguments}.Text())
		allowed := a.answers.Scan() && a.answers.Text() == "y"
		if err = a.kit.Decide(ctx, waiting.ID, toolkit.Decision{Approve: allowed, Approver: "the user"}); err == nil {
			outcome, err = a.kit.Resume(ctx, outcome.ID)
		}
	}
	return outcome, err
}

func run(ctx context.Context, a agent, file, question string) error {
	if _, err := image.Build(ctx, image.Base, image.Options{}); err != nil {
		return err
	}
	c, err := config.Load(file)
	if err != nil {
		return err
	}
	service, err := config.Open(ctx, c, config.Options{})
	if err != nil {
		return err
	}
	defer service.Close(ctx)
	a.kit = service.Kit
	answer, err := a.ask(ctx, question)
	fmt.Fprintln(a.out, answer)
	return err
}

func main() {
	model := flag.String("model", "", "the model's name")
	if flag.Parse(); flag.NArg() != 2 || *model == "" {
		log.Fatal("usage: agent -model NAME CONFIGURATION QUESTION")
	}
	a := agent{client: openai.NewClient(), model: *model, answers: bufio.NewScanner(os.Stdin), out: os.Stdout}
	if err := run(context.Background(), a, flag.Arg(0), flag.Arg(1)); err != nil {
		log.Fatal(err)
	}
}
