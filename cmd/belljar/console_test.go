//go:build interop

package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the console")

type page struct {
	*testing.T
	ctx context.Context
}

func browse(t *testing.T, url string) page {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	check(t, chromedp.Do(ctx, chromedp.EmulateViewport(980, 560), chromedp.Navigate(url)))
	return page{t, ctx}
}

func (p page) eval(expression string) string {
	p.Helper()
	return must(chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")")))(p)
}

func (p page) shows(text string) {
	p.Helper()
	eventually(p, text, func() bool { return strings.Contains(p.eval("document.body.innerText"), text) })
}

// click uses the mouse, on the first thing in view whose text starts so.
func (p page) click(text string) {
	p.Helper()
	var x, y float64
	eventually(p, "a "+text+" to click", func() bool {
		_, err := fmt.Sscanf(p.eval(fmt.Sprintf(`[...document.querySelectorAll("button, a, summary")]
			.filter((n) => n.checkVisibility() && !n.closest("[inert]") && n.innerText.startsWith(%q)).slice(0, 1)
			.map((n) => (n.scrollIntoView({block: "center"}), n.getBoundingClientRect())).map((r) => [r.x + 5, r.y + 5])`, text)), "%g,%g", &x, &y)
		return err == nil
	})
	check(p, chromedp.Do(p.ctx, chromedp.MouseClickXY(x, y)))
}

func (p page) write(selector, text string) {
	check(p, chromedp.Do(p.ctx, chromedp.SendKeys(chromedp.CSS(selector), text)))
}

func (p page) picture(name string) {
	if *screenshots != "" {
		check(p, os.WriteFile(filepath.Join(*screenshots, name+".png"), must(chromedp.Run(p.ctx, chromedp.FullScreenshot(100)))(p), 0o600))
	}
}

func TestTheConsole(t *testing.T) {
	s := newDesk(t).serve()
	p := browse(t, s.url)
	p.write("#token", "ann")
	p.click("Sign in")
	p.shows("needs an approver's token")
	p.write("#token", "desk")
	p.click("Sign in")
	p.shows("live")

	first := outcomeOf(t, s.want(202, "ann", payment, `{"order": 1234567890123456789, "note": "<img src=x onerror=\"document.title='run'\">\u202etxt.exe"}`, "Belljar-Subject", "user-17"))
	second := outcomeOf(t, s.want(202, "ann", execute, `{"code": "import belljar\nbelljar.tools.pay(7, 'Two boxes of tea,\\nleft at the door.')"}`))
	p.shows("order: 1234567890123456789\nnote: \"<img src=x")
	p.shows(`\u202etxt.exe`)
	p.shows("from a paused script")
	p.picture("approvals")
	p.write("#approvals input", "not this one")
	p.click("Reject")
	contains(t, s.want(200, "ann", "GET /v1/calls/"+first.ID+"?wait=1m", ""), "not this one")
	eventually(t, "one approval", func() bool { return p.eval(`document.querySelectorAll("#approvals .card").length`) == "1" })
	p.click("Approve")
	contains(t, s.want(200, "ann", "GET /v1/calls/"+second.ID+"?wait=1m", ""), "'paid': 7")

	s.want(200, "ann", execute, code("open('/project/hours.txt', 'w').write('Opening hours\\n<b>10</b> to 6\\n'); open('/etc/<i>passwd')", ""))
	p.click("Changes")
	p.shows("-9 to 5\n+<b>10</b> to 6")
	p.picture("changes")
	p.click("Apply")
	eventually(t, "the change", func() bool { return strings.Contains(string(must(os.ReadFile(s.dir+"/project/hours.txt"))(t)), "10") })

	p.click("Tools")
	p.click("add")
	p.write(`#tools input[name="a"]`, "1234567890123456789")
	p.click("Run a trial")
	p.shows(`"value": 1234567890123456790`)
	p.picture("tools")

	p.click("Recent calls")
	p.shows(`denied read "/etc/<i>passwd"`)
	p.picture("calls")
	if got := p.eval(`[document.querySelectorAll("img, b, i").length, document.title, performance.getEntriesByType("resource").filter((r) => !r.name.startsWith(origin))]`); got != "0,belljar," || s.paid() != "7" {
		t.Errorf("the page has %s; paid %s", got, s.paid())
	}
}
