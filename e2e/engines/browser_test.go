//go:build engines

package engines

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// driver sends a WebDriver command, named as Firefox's Marionette names it, and returns its value.
type driver func(command string, parameters harness.Object) (json.RawMessage, error)

// browser has the steps of a reader.
type browser struct {
	t    *testing.T
	send driver
}

func (b browser) do(command string, parameters harness.Object) browser {
	b.t.Helper()
	_, err := b.send(command, parameters)
	expect.NoError(b.t, err)
	return b
}

func (b browser) open(url string) browser { return b.do("Navigate", harness.Object{"url": url}) }
func (b browser) reload() browser         { return b.do("Refresh", harness.Object{}) }
func (b browser) back() browser           { return b.do("Back", harness.Object{}) }
func (b browser) forward() browser        { return b.do("Forward", harness.Object{}) }

func (b browser) run(script string) browser {
	return b.do("ExecuteScript", harness.Object{"script": script, "args": []any{}})
}

func (b browser) click(selector string) browser {
	return b.do("ElementClick", harness.Object{"id": b.find(selector)})
}

func (b browser) clear(selector string) browser {
	return b.do("ElementClear", harness.Object{"id": b.find(selector)})
}

// fill types at the end of what the field holds.
func (b browser) fill(selector, text string) browser {
	const endKey = "\uE010"
	return b.do("ElementSendKeys", harness.Object{"id": b.find(selector), "text": endKey + text})
}

func (b browser) find(selector string) string {
	const elementKey = "element-6066-11e4-a52e-4f735466cecf"
	var element map[string]string
	harness.Eventually(b.t, "the page has "+selector, func() bool {
		value, err := b.send("FindElement", harness.Object{"using": "css selector", "value": selector})
		return err == nil && json.Unmarshal(value, &element) == nil
	})
	return element[elementKey]
}

// shows waits for words, since a form's script may send it some time after the click.
func (b browser) shows(words ...string) browser {
	b.t.Helper()
	const script = `return document.readyState == "complete" ? document.body.innerText : ""`
	for _, wanted := range words {
		harness.Eventually(b.t, "the page says "+wanted, func() bool {
			var text string
			value, err := b.send("ExecuteScript", harness.Object{"script": script, "args": []any{}})
			return err == nil && json.Unmarshal(value, &text) == nil && strings.Contains(text, wanted)
		})
	}
	return b
}
