//go:build engines

package engines

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// launch starts a program with a home of its own, and ends it and its children with the test.
func launch(t *testing.T, env []string, name string, arguments ...string) {
	t.Helper()
	command := exec.Command(name, arguments...)
	command.Env = append(os.Environ(), append(env, "HOME="+t.TempDir())...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	expect.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
		_ = command.Wait()
	})
}

// startFirefox speaks Marionette, Firefox's own form of WebDriver, as Debian has no geckodriver.
func startFirefox(t *testing.T, proxy string) driver {
	profile := t.TempDir()
	host, port, _ := strings.Cut(proxy, ":")
	preferences := fmt.Sprintf(`user_pref("marionette.port", 0);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", %[1]q);
user_pref("network.proxy.http_port", %[2]s);
user_pref("network.proxy.ssl", %[1]q);
user_pref("network.proxy.ssl_port", %[2]s);
user_pref("network.proxy.failover_direct", false);
user_pref("network.proxy.allow_bypass", false);
user_pref("network.dns.forceResolve", "127.0.0.1");
user_pref("network.trr.mode", 5);
user_pref("network.connectivity-service.enabled", false);
`, host, port)
	expect.NoError(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(preferences), 0o600))
	launch(t, nil, "firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile)

	var connection net.Conn
	harness.Eventually(t, "Firefox listens", func() bool {
		chosen, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			connection, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(chosen)))
		}
		return err == nil
	})
	t.Cleanup(func() { _ = connection.Close() })
	from := bufio.NewReader(connection)
	_, err := readPacket(from) // its greeting
	expect.NoError(t, err)

	send := func(command string, parameters harness.Object) (json.RawMessage, error) {
		request, _ := json.Marshal([]any{0, 1, "WebDriver:" + command, parameters})
		fmt.Fprintf(connection, "%d:%s", len(request), request)
		packet, err := readPacket(from)
		if err != nil {
			return nil, err
		}
		var failure any
		var result struct{ Value json.RawMessage }
		if err := json.Unmarshal(packet, &[]any{new(int), new(int), &failure, &result}); err != nil || failure != nil {
			return nil, fmt.Errorf("%s: %.400s", command, packet)
		}
		return result.Value, nil
	}
	_, err = send("NewSession", harness.Object{})
	expect.NoError(t, err)
	return send
}

// readPacket reads a length, a colon and so many bytes.
func readPacket(from *bufio.Reader) ([]byte, error) {
	var length int
	if _, err := fmt.Fscanf(from, "%d:", &length); err != nil {
		return nil, err
	}
	packet := make([]byte, length)
	_, err := io.ReadFull(from, packet)
	return packet, err
}

// webDriverPaths are those of the commands, below the session's. ID stands for an element's.
var webDriverPaths = map[string]string{
	"Navigate": "/url", "Refresh": "/refresh", "Back": "/back", "Forward": "/forward", "ExecuteScript": "/execute/sync",
	"FindElement": "/element", "ElementClick": "/element/ID/click", "ElementClear": "/element/ID/clear",
	"ElementSendKeys": "/element/ID/value",
}

// startWebKit needs a display.
func startWebKit(t *testing.T, proxy string) driver {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	address := free.Addr().String()
	expect.NoError(t, free.Close())
	_, port, _ := strings.Cut(address, ":")
	env := []string{"http_proxy=http://" + proxy, "https_proxy=http://" + proxy, "no_proxy=localhost,127.0.0.1"}
	launch(t, env, "WebKitWebDriver", "--host=127.0.0.1", "--port="+port)
	harness.Eventually(t, "WebKit's driver listens", func() bool {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil
	})

	var session struct{ SessionID string }
	value, err := postJSON("http://"+address+"/session", harness.Object{"capabilities": harness.Object{}})
	expect.NoError(t, err)
	expect.NoError(t, json.Unmarshal(value, &session))
	return func(command string, parameters harness.Object) (json.RawMessage, error) {
		path := strings.Replace(webDriverPaths[command], "ID", fmt.Sprint(parameters["id"]), 1)
		return postJSON("http://"+address+"/session/"+session.SessionID+path, parameters)
	}
}

func postJSON(url string, body harness.Object) (json.RawMessage, error) {
	request, _ := json.Marshal(body)
	response, err := http.Post(url, "application/json", bytes.NewReader(request))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s %.400s", url, response.Status, answer.Value)
	}
	return answer.Value, nil
}
