package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// call is one API request, with its sender and its pull request found.
type call struct {
	*http.Request
	header http.Header
	// account is empty for a request with no token.
	account string
	pull    *Pull
}

// handle serves a route whose JSON body is an I.
func handle[I any](s *Server, route string, serve func(call, I) (int, any)) {
	s.api.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
		c := call{Request: r, header: w.Header()}
		token, _, _ := strings.Cut(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "+")
		if i := slices.IndexFunc(accounts, func(a string) bool { return Token(a) == token }); i >= 0 {
			c.account = accounts[i]
		}
		if n := c.number("pull"); n > 0 && int(n) <= len(s.pulls) {
			c.pull = s.pulls[n-1]
		}
		var input I
		var status int
		var answer any
		switch writes := r.Method != http.MethodGet; {
		case c.account == "" && (token != "" || writes) && !strings.Contains(route, "installation"):
			status, answer = refuse(http.StatusUnauthorized, "Bad credentials")
		case c.pull == nil && r.PathValue("pull") != "":
			status, answer = refuse(http.StatusNotFound, "Not Found")
		case writes && c.account == ReadOnly && !strings.HasSuffix(route, "/graphql"):
			status, answer = refuse(http.StatusForbidden, "Resource not accessible by integration")
		case writes && r.ContentLength > 0 && json.NewDecoder(r.Body).Decode(&input) != nil:
			status, answer = refuse(http.StatusBadRequest, "Problems parsing JSON")
		default:
			status, answer = serve(c, input)
		}
		write(w, status, answer)
	})
}

type none struct{}

func (c call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

// paged cuts a list as both forges do: to per_page, which is at most 100.
func paged(c call, items []object, usual int) []object {
	query := c.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	page, _ := strconv.Atoi(query.Get("page"))
	size, page = min(cmp.Or(size, usual), 100), max(page, 1)
	if page*size < len(items) {
		query.Set("page", strconv.Itoa(page+1))
		c.header.Set("X-Next-Page", query.Get("page"))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return append([]object{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...)
}

func accountID(account string) int { return slices.Index(accounts, account) + 1 }

func mayWrite(account string) bool { return account == Bot || account == Writer }

// run is git's output, or empty where it fails.
func (s *Server) run(args ...string) string {
	cmd := exec.Command(s.git, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_LITERAL_PATHSPECS=1"}
	out, _ := cmd.Output()
	return strings.TrimSuffix(string(out), "\n")
}

func (s *Server) commit(name string) string {
	return s.run("rev-parse", "--verify", "--quiet", name+"^{commit}")
}

// diffLine is a line of a pull request's diff. Old or new is zero on the side that lacks it.
type diffLine struct{ hunk, old, new int }

// diffLines lists the lines of a file on which a comment may stand.
func (s *Server) diffLines(pull *Pull, head, path string) (lines []diffLine) {
	var at diffLine
	inFile := false
	commits := s.commit(pull.Base) + "..." + s.commit(head)
	text, known := s.diffs.Load(commits)
	if !known {
		text = s.run("-c", "core.quotePath=false", "diff", "--text", "--find-renames", commits)
		s.diffs.Store(commits, text)
	}
	for line := range strings.SplitSeq(text.(string), "\n") {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			inFile, at = strings.HasSuffix(line, " b/"+path), diffLine{}
		case !inFile:
		case strings.HasPrefix(line, "@@ "):
			ranges := strings.Fields(line)
			_, _ = fmt.Sscanf(ranges[1], "-%d", &at.old)
			_, _ = fmt.Sscanf(ranges[2], "+%d", &at.new)
			at.hunk++
		case at.hunk == 0:
		case strings.HasPrefix(line, "+"):
			lines, at.new = append(lines, diffLine{at.hunk, 0, at.new}), at.new+1
		case strings.HasPrefix(line, "-"):
			lines, at.old = append(lines, diffLine{at.hunk, at.old, 0}), at.old+1
		case strings.HasPrefix(line, " "):
			lines, at.old, at.new = append(lines, at), at.old+1, at.new+1
		}
	}
	return lines
}
