package source_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/calaf-orchestrator/calaf/clout/source"
)

func TestGit(t *testing.T) {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Skip("git, which serves the repository, is not installed")
	}
	root := t.TempDir()
	git := func(arguments ...string) string {
		command := exec.Command(program, append([]string{"-C", filepath.Join(root, "repo"), "-c", "user.name=t", "-c", "user.email=t@example.com"}, arguments...)...)
		command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("git %q: %v\n%s", arguments, err, output)
		}
		return strings.TrimSpace(string(output))
	}
	commit := func(changed files) string {
		changed.write(t, filepath.Join(root, "repo"))
		git("init", "--initial-branch=main")
		git("add", ".")
		git("commit", "--message=change")
		return git("rev-parse", "HEAD")
	}
	alike := strings.Repeat("Files this alike are packed as deltas.\n", 100)
	oldest := commit(files{"app/main.yaml": service + "imports: [../types.yaml]", "types.yaml": alike, "app/link": "-> ../types.yaml", "app/1": alike + "1"})
	commit(files{"app/2": alike + "2"})
	git("tag", "--annotate", "--message=v2", "v2")
	commit(files{"app/3": "", "bad/main.yaml": service, "bad/link": "-> ../../up", "app.csar": string(files{"packed.yaml": service}.zip())})
	version := func(n int) []string {
		return []string{"app/main.yaml", "types.yaml", "app/link", "app/1", "app/2", "app/3", "app/4"}[:3+n]
	}

	var requests atomic.Int64
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if _, password, _ := r.BasicAuth(); password != "token" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	remote, token := "git:"+server.URL+"/repo", &source.Credentials{Token: "token"}

	for _, url := range []string{remote, "git://" + startDaemon(t, program, root) + "/repo", "git:" + filepath.Join(root, "repo")} {
		for rest, want := range map[string][]string{
			"!app": version(3), "#main!/app/": version(3), "#v2!app": version(2), "#" + oldest + "!app": version(1),
			"!app/main.yaml": {"app/main.yaml", "types.yaml"}, "!app.csar": {"packed.yaml"},
		} {
			tree, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: url + rest, Credentials: token})
			check(t, err)
			wantFiles(t, tree, want...)
		}
		for rest, text := range map[string]string{"#v3": `"v3"`, "!absent": `has no "absent"`, "!bad": "outside", "!../up": "outside"} {
			_, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: url + rest, Credentials: token})
			if !strings.Contains(fmt.Sprint(err), text) {
				t.Errorf("%s: got %v, want %q", url+rest, err, text)
			}
		}
	}
	if _, err := source.NewFetcher(source.Options{}).Fetch(t.Context(), source.Request{URL: remote}); !strings.Contains(fmt.Sprint(err), "credentials") {
		t.Errorf("with no token, got %v", err)
	}
	_, err = source.NewFetcher(source.Options{Limits: source.Limits{Bytes: 5000}}).Fetch(t.Context(), source.Request{URL: remote + "!app.csar", Credentials: token})
	wantRefusal(t, err, "limit")

	branch, pinned := again(t, source.Request{URL: remote + "#main!app", Credentials: token}), again(t, source.Request{URL: remote + "#" + oldest + "!app", Credentials: token})
	first, firstPinned := branch(), pinned()
	requests.Store(0)
	if branch() != first || pinned() != firstPinned || requests.Load() != 1 {
		t.Errorf("asking again took %d requests, or gave other trees", requests.Load())
	}
	commit(files{"app/4": ""})
	wantFiles(t, branch(), version(4)...)
}

// startDaemon gives each connection to a git daemon of its own, as inetd does.
func startDaemon(t *testing.T, git, root string) (host string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			daemon := exec.Command(git, "daemon", "--inetd", "--log-destination=none", "--export-all", "--base-path="+root)
			daemon.Stdin, daemon.Stdout = conn, conn
			go func() {
				defer conn.Close()
				_ = daemon.Run()
			}()
		}
	}()
	return listener.Addr().String()
}
