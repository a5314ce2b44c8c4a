package match

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tribunal-review/tribunal/internal/fake/seeded"
)

// pair is two claims on one quote, each as "title | body".
type pair struct{ quote, a, b string }

func (p pair) items() (a, b Item) {
	at := func(reviewer, text string) Item {
		title, body, _ := strings.Cut(text, " | ")
		return Item{ID: reviewer, Reviewer: reviewer, Path: "app/file", Line: 40, Quote: p.quote, Title: title, Body: body}
	}
	return at("a", p.a), at("b", p.b)
}

const (
	query   = `rows, _ := db.Query("SELECT * FROM users WHERE name = '" + name + "'")`
	average = "return total / len(items)"
	stock   = "This line is wrong and will misbehave in production, so please correct it before merging."
)

var reworded = []pair{
	{query, "SQL injection in user lookup | The name is concatenated into the SQL string, so an attacker can run any query.",
		"Unsanitised input reaches the SQL query | name is interpolated directly into the statement, which allows injection."},
	{query, "SQL injection", "Query is open to SQL injection"},
	{query, "Error from Query is ignored | The error is discarded, so rows is nil when the query fails.",
		"Unchecked error | db.Query's error is thrown away and a failure leaves rows nil."},
	{average, "Division by zero when items is empty | len(items) is 0 for an empty list, so this raises ZeroDivisionError.",
		"Average crashes on an empty list | With no items the divisor is zero and the function throws."},
	{average, "Division by zero on empty input", "Empty list causes a divide by zero"},
	{average, "Division by zero | An empty list divides by zero and crashes the report.", "Crash for an empty list | An empty list divides by zero and crashes the report."},
	{"return user.Profile.Email", "Nil pointer dereference | user may be nil when the lookup finds nothing, and reading Profile panics.",
		"Possible panic on missing user | If the lookup returns nil, user.Profile dereferences a null pointer."},
	{"for i := 0; i <= len(xs); i++ {", "Off-by-one in loop bound | The loop runs to len(xs) inclusive and indexes past the end.",
		"Loop reads past the end of the slice | Using <= makes the last iteration index out of range: an off-by-one error."},
	{"f, err := os.Open(path)", "File handle is never closed | The file is opened but not closed, leaking a descriptor on each call.",
		"Descriptor leak | Nothing closes f, so every call leaks an open file."},
	{"s.count++", "Data race on count | Handlers run concurrently and increment count without holding the mutex.",
		"Counter is incremented without the lock | Concurrent requests race on s.count and lose updates."},
	{"if token == expected {", "Token comparison is not constant-time | == leaks timing information about the token.",
		"Timing attack on token check | Comparing the token with == lets an attacker learn it from response times."},
	{"os.system('rm ' + path)", "Command injection through path | path is passed to the shell without quoting.",
		"Shell injection | An attacker-controlled path is concatenated into an os.system command."},
	{"return a / b", "Division by zero", "ZeroDivisionError when b is 0"},
	{"if (user.role = 'admin') {", "Assignment instead of comparison | The condition assigns admin to role so everyone is admin.",
		"Every user becomes an admin | A single = is used in the if, which assigns rather than compares."},
	{"def f(x=[]):", "Mutable default argument | The list is shared between calls.",
		"Default list is shared across calls | x=[] is evaluated once, so state leaks between calls."},
	{"cache[key] = v", "Unsynchronized map write | Concurrent goroutines write the map without a lock.",
		"Data race on cache | The cache map is mutated from several goroutines with no mutex."},
	{"password = 'abc'", "Hard-coded password | A password is committed in source.",
		"Credential in source code | The password is hardcoded and should come from the environment."},
	{average, "空のリストでゼロ除算が発生する", "リストが空だとゼロ除算になる"},
}

var different = []pair{
	{query, "SQL injection in user lookup | The name is concatenated into the SQL string, so an attacker can run any query.",
		"Error from Query is ignored | The error is discarded, so rows is nil when the query fails."},
	{query, "Rows are never closed | The rows of db.Query on users are not closed, which leaks a connection.",
		"Error from db.Query is ignored | The error of db.Query on users is dropped, and rows may be nil."},
	{query, "SQL injection in the users query", "SELECT * in the users query fetches the password column"},
	{average, "Division by zero when items is empty | len(items) is 0 for an empty list, so total / len(items) raises.",
		"Integer division truncates the average | total / len(items) drops the fraction when total is an integer."},
	{average, "Division by zero when count is zero", "Integer overflow when count is large"},
	{"return user.Profile.Email", "Missing nil check on user", "Missing authorization check on user"},
	{"return user.Profile.Email", "Missing nil check | " + stock, "Private email is exposed | " + stock},
	{"x()", "first bug | " + stock, "second bug | " + stock},
	{"cache[key] = v", "Unsynchronized map write | Concurrent goroutines write the cache map without a lock.",
		"Write to nil map | The cache map is never initialised, so the write panics."},
	{"cache[key] = v", "Cache grows without bound | Entries are never evicted from the cache.",
		"Cache key omits the tenant | Entries of one tenant are served to another from the cache."},
	{"log.Print(user)", "Password is logged | The user struct holds the password and is written to the log.",
		"Log injection | The user name may hold newlines and is written to the log."},
	{"save(x)", "Bug A | Something is wrong here.",
		"Bug B | Something is wrong here."},
	{"run(cmd)", "Resource leak in process handling | The process is never waited for.",
		"Command injection in process handling | cmd is user input."},
	{"x()", "Problem 1", "Problem 2"},
	{"f, err := os.Open(path)", "Path traversal | path comes from the request, so the caller can open any file.",
		"File handle is never closed | The file at path is opened on each request but never closed."},
	{"resp, err := http.Get(url)", "No timeout on the HTTP request | http.Get has no timeout, so a slow server hangs the request.",
		"Server-side request forgery | url is chosen by the client, so the server can be made to request internal hosts."},
	{"hash := md5.Sum([]byte(password))", "Password is hashed with MD5 | MD5 is fast and broken.", "Password hash has no salt | Equal passwords give equal hashes."},
}

func TestRewordedClaimsMatch(t *testing.T) {
	for _, p := range reworded {
		a, b := p.items()
		if got := Clusters([]Item{a, b}, 0); len(got) != 1 {
			t.Errorf("not merged (%.2f): %q and %q", score(a, b), a.Title, b.Title)
		}
		b.Line += 10
		for _, purpose := range []Purpose{Carrying, Suppressing} {
			if i, _ := Best(b, []Item{a}, purpose, 0); i != 0 {
				t.Errorf("purpose %d, ten lines lower (%.2f): %q does not match %q", purpose, score(a, b), b.Title, a.Title)
			}
		}
	}
}

func TestDifferentDefectsAtOnePlaceStayApart(t *testing.T) {
	for _, p := range different {
		a, b := p.items()
		if got := Clusters([]Item{a, b}, 0); len(got) != 2 {
			t.Errorf("merged (%.2f): %q and %q", score(a, b), a.Title, b.Title)
		}
		for _, purpose := range []Purpose{Carrying, Suppressing} {
			if i, _ := Best(b, []Item{a}, purpose, 0); i != -1 {
				t.Errorf("purpose %d: %q matches %q", purpose, b.Title, a.Title)
			}
		}
	}
}

// Merging joins most of these, and its verifier reads both. Nobody reads a claim that is hidden.
func TestClaimsThatDifferInTheirSubjectAreNeitherCarriedNorHidden(t *testing.T) {
	for _, p := range []pair{
		{"save(x)", "Bug A | Bug A.", "Bug B | Bug B."},
		{"save(x)", "Defect A in the parser loop", "Defect B in the parser loop"},
		{"save(x)", "Marker K1 | The line holds K1.", "Marker K2 | The line holds K2."},
		{"save(x)", "first problem | first problem.", "second problem | second problem."},
		{"save(x)", "Bug | The timeout is wrong.", "Bug | The size is wrong."},
		{"log.Print(user)", "Password is logged", "Token is logged"},
		{"log.Print(user)", "Password is logged | It ends up in the log.", "Token is logged | Anyone can read the log."},
		{"save(x)", "Name is not validated | " + stock, "Age is not validated | " + stock},
		{"render(name, email)", "The name is not escaped in the profile page", "The email is not escaped in the profile page"},
		{"copy(src, dst)", "Missing nil check on src | src may be nil here, and the copy panics.", "Missing nil check on dst | dst may be nil here, and the copy panics."},
	} {
		a, b := p.items()
		for _, purpose := range []Purpose{Carrying, Suppressing} {
			i, _ := Best(a, []Item{b}, purpose, 0)
			if j, _ := Best(b, []Item{a}, purpose, 0); i != -1 || j != -1 {
				t.Errorf("purpose %d: %q matches %q", purpose, p.b, p.a)
			}
		}
	}
}

func TestSmallRewordingsStayHidden(t *testing.T) {
	for _, p := range []pair{
		{"count += 1", "The counter is raised without the lock", "The counter is incremented without the lock"},
		{"user.Name", "Missing nil check", "Lacks a null check"},
		{"xs[i]", "Index out of range on line 12", "Index out of range on line 22"},
		{"save(x)", "Bug A | Bug A.", "Bug A | This is bug A."},
		{"mu.Lock()", "Deadlock | Both callers wait.", "Deadlock | The second caller hangs."},
		{"close(f)", "Error is ignored", "Ignored error"},
	} {
		a, b := p.items()
		if i, _ := Best(b, []Item{a}, Suppressing, 0); i != 0 {
			t.Errorf("%q does not hide %q (%.2f)", p.a, p.b, score(a, b))
		}
	}
}

func score(a, b Item) float64 {
	claims := []*claim{read(a), read(b)}
	weigh(claims)
	return similarity(claims[0], claims[1], Carrying)
}

func TestPlaces(t *testing.T) {
	first := Item{Reviewer: "a", Path: "a.go", Line: 10, Quote: "f.Close()", Title: "Error from Close is ignored"}
	for _, c := range []struct {
		name                   string
		second                 Item
		merge, carry, suppress bool
	}{
		{"same place", Item{Path: "a.go", Line: 10, Quote: "f.Close()"}, true, true, true},
		{"wider quote", Item{Path: "a.go", Line: 9, Quote: "flush()\n\tf.Close()\n}", Anchored: true}, true, true, true},
		{"other file", Item{Path: "b.go", Line: 10, Quote: "f.Close()"}, false, false, false},
		{"same code far away", Item{Path: "a.go", Line: 90, Quote: "f.Close()"}, false, false, false},
		{"same code, moved", Item{Path: "a.go", Line: 20, Quote: "f.Close()"}, false, true, true},
		{"same code, twice", Item{Path: "a.go", Line: 12, Quote: "f.Close()", Anchored: true}, false, false, false},
		{"other code nearby", Item{Path: "a.go", Line: 12, Quote: "out.Close()", Anchored: true}, true, false, false},
		{"other code nearby, one answer", Item{Reviewer: "a", Path: "a.go", Line: 12, Quote: "out.Close()", Anchored: true}, false, false, false},
		{"rewritten code nearby", Item{Path: "a.go", Line: 12, Quote: "out.Close()"}, true, true, false},
		{"other code further on", Item{Path: "a.go", Line: 18, Quote: "out.Close()"}, false, false, false},
		{"ignore entry", Item{Path: "a.go", Quote: "f.Close()"}, true, true, true},
		{"ignore entry for other code", Item{Path: "a.go", Quote: "out.Close()"}, false, false, false},
		{"no quote, nearby", Item{Path: "a.go", Line: 20}, true, true, true},
		{"no quote, far", Item{Path: "a.go", Line: 21}, false, false, false},
		{"no place", Item{}, true, false, false},
	} {
		first.Anchored, c.second.Title = true, first.Title
		carried, _ := Best(first, []Item{c.second}, Carrying, 0)
		suppressed, _ := Best(first, []Item{c.second}, Suppressing, 0)
		got := []bool{len(Clusters([]Item{first, c.second}, 0)) == 1, carried == 0, suppressed == 0}
		if want := []bool{c.merge, c.carry, c.suppress}; !slices.Equal(got, want) {
			t.Errorf("%s: merge, carry, suppress = %v, want %v", c.name, got, want)
		}
	}
}

func TestOneReviewerTellsTwoPlacesApartForAll(t *testing.T) {
	at := func(reviewer string, line int) Item {
		return Item{Reviewer: reviewer, Path: "a.go", Line: line, Quote: fmt.Sprint("save", line), Title: "Error is ignored"}
	}
	got := Clusters([]Item{at("a", 10), at("b", 10), at("b", 12), at("c", 12)}, 0)
	if fmt.Sprint(got) != "[[0 1] [2 3]]" {
		t.Errorf("got %v", got)
	}
}

func TestBestPrefersTheNearerOfEquals(t *testing.T) {
	at := func(line int) Item { return Item{Path: "a.go", Line: line, Quote: "f()", Title: "Error is ignored"} }
	if i, s := Best(at(21), []Item{at(10), at(20), at(30)}, Carrying, 0); i != 1 || s != 1 {
		t.Errorf("got %d, %v", i, s)
	}
}

func TestThresholdOfOneMatchesOnlyTheSameWording(t *testing.T) {
	a, b := reworded[0].items()
	if got := Clusters([]Item{a, b, a}, 1); fmt.Sprint(got) != "[[0 2] [1]]" {
		t.Errorf("got %v", got)
	}
	if i, _ := Best(a, []Item{b, a}, Suppressing, 1); i != 1 {
		t.Errorf("got %d", i)
	}
}

func drawItems(t *rapid.T) []Item {
	pairs := slices.Concat(reworded[:4], different[:3])
	items := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Item {
		a, b := rapid.SampledFrom(pairs).Draw(t, "pair").items()
		item := rapid.SampledFrom([]Item{a, b}).Draw(t, "item")
		item.Reviewer = rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(t, "reviewer")
		item.Path = rapid.SampledFrom([]string{"a.go", "a.go", "b.go", ""}).Draw(t, "path")
		item.Line = rapid.SampledFrom([]int{10, 10, 10, 12, 19, 60, 0}).Draw(t, "line")
		return item
	}), 1, 14).Draw(t, "items")
	for i := range items {
		items[i].ID = fmt.Sprint(i)
	}
	return items
}

func named(items []Item) []string {
	var names []string
	for _, cluster := range Clusters(items, 0) {
		var ids []string
		for _, i := range cluster {
			ids = append(ids, items[i].ID)
		}
		slices.Sort(ids)
		names = append(names, strings.Join(ids, " "))
	}
	slices.Sort(names)
	return names
}

func TestOrderDoesNotMatter(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		items := drawItems(t)
		shuffled := rapid.Permutation(items).Draw(t, "order")
		if a, b := named(items), named(shuffled); !slices.Equal(a, b) {
			t.Fatalf("%q, but shuffled %q", a, b)
		}
		i, _ := Best(items[0], items, Carrying, 0)
		j, _ := Best(items[0], shuffled, Carrying, 0)
		if items[i].ID != shuffled[j].ID {
			t.Fatalf("best is %s, but shuffled %s", items[i].ID, shuffled[j].ID)
		}
	})
}

func TestClustersPartitionAndRespectPlaces(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		items := drawItems(t)
		home := map[int]int{}
		clusters := Clusters(items, 0)
		for n, cluster := range clusters {
			for _, i := range cluster {
				home[i] = n
			}
		}
		if len(home) != len(items) || len(slices.Concat(clusters...)) != len(items) {
			t.Fatalf("%v is no partition", clusters)
		}
		for i, a := range items {
			for j, b := range items[:i] {
				if together := home[i] == home[j]; together && apart(a, b, Merging) || !together && identical(a, b) {
					t.Fatalf("together = %v: %+v and %+v", together, a, b)
				}
			}
		}
	})
}

func TestSuppressingIsStrictest(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		items := drawItems(t)
		for _, other := range items {
			carried, _ := Best(items[0], []Item{other}, Carrying, 0)
			if suppressed, _ := Best(items[0], []Item{other}, Suppressing, 0); suppressed > carried {
				t.Fatalf("%+v hides %+v but does not carry it", other, items[0])
			}
		}
	})
}

// many is n claims: each place has one defect in two wordings.
func many(n int) []Item {
	var items []Item
	for i := range n / 2 {
		a, b := reworded[i%len(reworded)].items()
		a.Path, a.Line = fmt.Sprint("file", i%3), 1+i*12
		b.Path, b.Line = a.Path, a.Line
		items = append(items, a, b)
	}
	return items
}

func TestBlocksSplitNoDefect(t *testing.T) {
	items := many(4 * maxBlock)
	if got := len(Clusters(items, 0)); got != len(items)/2 {
		t.Errorf("%d clusters of %d claims", got, len(items))
	}
	for i := range items {
		items[i].Path, items[i].Line, items[i].Title, items[i].Body = "a.go", 1+i/2, fmt.Sprint("defect", i/2), ""
	}
	if got := len(Clusters(items[1:], 0)); got != len(items)/2 {
		t.Errorf("%d clusters of %d claims on neighbouring lines", got, len(items)-1)
	}
	if got := len(Clusters(slices.Repeat(items[:1], 3*maxBlock), 0)); got != 1 {
		t.Errorf("%d clusters of one repeated claim", got)
	}
}

func BenchmarkClusters(b *testing.B) {
	unplaced := many(10000)
	for i := range unplaced {
		unplaced[i].Path, unplaced[i].Line, unplaced[i].Quote = "", 0, fmt.Sprint(i)
	}
	for name, items := range map[string][]Item{"10": many(10), "10000": many(10000), "10000 with no place": unplaced} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Clusters(items, 0)
			}
		})
	}
}

func TestOneMistakeOnTwoNearbyLinesIsPairedByLine(t *testing.T) {
	at := func(reviewer string, line int, quote, title string) Item {
		return Item{Reviewer: reviewer, Path: "db.py", Line: line, Quote: quote, Title: title, Body: "The name is put into the SQL unescaped."}
	}
	const one, other = "SQL injection through the name", "The name is injected into SQL"
	got := Clusters([]Item{at("a", 22, "find(name)", one), at("b", 22, "find(name)", other), at("a", 26, "drop(name)", other), at("b", 26, "drop(name)", one)}, 0)
	if fmt.Sprint(got) != "[[0 1] [2 3]]" {
		t.Errorf("clusters %v", got)
	}
}
