package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// standIn plays the model: it looks the student up, reports the loss, and then says how that ended.
func standIn(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct{ Messages []struct{ Content string } }
		if json.Unmarshal(body, &request) != nil || !strings.Contains(string(body), `"name":"my_lib_lookup"`) || !strings.Contains(string(body), `"required":["student_id"]`) {
			t.Errorf("the model was sent %s", body)
		}
		var last struct {
			Tool, Status string
			Value        struct {
				Card string
				Fees int `json:"fees_yuan"`
			}
		}
		_ = json.Unmarshal([]byte(request.Messages[len(request.Messages)-1].Content), &last)
		message := fmt.Sprintf(`"content": "%s; you owe %d"`, last.Status, last.Value.Fees)
		if next := map[string]string{"": "my_lib_lookup", "my_lib_lookupactive": "my_lib_report_loss"}[last.Tool+last.Value.Card]; next != "" {
			message = fmt.Sprintf(`"tool_calls": [{"id": "1", "type": "function", "function": {"name": %q, "arguments": "{\"student_id\": \"2023011234\"}"}}]`, next)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"message": {"role": "assistant", %s}}]}`, message)
	}
}

func TestAQuestionALookupAnApprovalAndAnAnswer(t *testing.T) {
	model, dir := httptest.NewServer(standIn(t)), t.TempDir()
	defer model.Close()
	if err := errors.Join(os.CopyFS(dir, os.DirFS("../library")), os.RemoveAll(dir+"/.belljar")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ typed, want string }{{"", "rejected; you owe 0"}, {"y\n", "ok; you owe 20"}} {
		var out strings.Builder
		client := openai.NewClient(option.WithBaseURL(model.URL), option.WithAPIKey("none"))
		err := run(t.Context(), agent{client: client, model: "stand-in", answers: bufio.NewScanner(strings.NewReader(c.typed)), out: &out}, dir+"/belljar.yaml", "I lost my card.")
		if want := "my_lib_report_loss\nstudent_id: \"2023011234\"\nAllow it? [y/N] " + c.want + "\n"; err != nil || out.String() != want {
			t.Errorf("got %q, %v", out.String(), err)
		}
	}
}
