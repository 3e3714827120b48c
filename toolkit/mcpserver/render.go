package mcpserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/belljar/belljar/toolkit"
	"github.com/belljar/belljar/toolkit/internal/tree"
	"github.com/belljar/belljar/toolkit/sandboxed"
)

var imageTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

const (
	// room is what a result with files is kept within. Some clients drop a message of more than 1 MiB.
	room      = 950_000
	maxImages = 10
	// maxRepeated is the largest image that is also in the structured result, which some clients show to the model as text.
	maxRepeated = 32 << 10
)

// render gives an outcome twice: whole, and in few words.
func render(outcome toolkit.Outcome) *mcp.CallToolResult {
	text, images := "", []mcp.Content(nil)
	var result sandboxed.Result
	switch {
	case outcome.Tool == sandboxed.ExecuteName && json.Unmarshal(outcome.Value, &result) == nil && result.Status != "":
		if len(result.Files) > 0 {
			images = attach(&result, room-2*len(result.Text()))
			outcome.Value, _ = tree.Marshal(result)
		}
		text = result.Text()
	case !outcome.Status.Final():
		text = fmt.Sprintf("%s: %s. Use resume_call with id %q.", outcome.Status, outcome.Error, outcome.ID)
	case !outcome.Success:
		if text = fmt.Sprintf("%s: %s", outcome.Status, outcome.Error); outcome.Value != nil {
			text += "\n" + string(outcome.Value)
		}
	case json.Unmarshal(outcome.Value, &text) != nil:
		text = string(outcome.Value)
	}
	return &mcp.CallToolResult{
		Content:           append([]mcp.Content{&mcp.TextContent{Text: cmp.Or(text, "The call succeeded, and returned nothing.")}}, images...),
		StructuredContent: outcome, IsError: !outcome.Success && outcome.Status.Final(),
	}
}

// attach takes a result's images, and then keeps as much of its files' contents as there is room for.
func attach(result *sandboxed.Result, left int) (images []mcp.Content) {
	take := func(size int) bool {
		if size > left {
			return false
		}
		left -= size
		return true
	}
	var sent []int
	for i, f := range result.Files {
		// By its contents: a provider refuses the whole conversation over an image that is not one.
		if kind := http.DetectContentType(f.Base64); slices.Contains(imageTypes, kind) && len(images) < maxImages && take(len(f.Base64)*4/3) {
			images, sent = append(images, &mcp.ImageContent{Data: f.Base64, MIMEType: kind}), append(sent, i)
		}
	}
	for i := range result.Files {
		f := &result.Files[i]
		text, _ := json.Marshal(f)
		if f.Attached = slices.Contains(sent, i); f.Attached && f.Size > maxRepeated || !take(len(text)) {
			f.Text, f.Base64 = nil, nil
		}
	}
	return images
}
