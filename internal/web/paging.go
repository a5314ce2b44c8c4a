package web

import "strconv"

// The most rows of each kind on one page. Past them, a browser takes longer to show a page than a person will wait.
const (
	findingsPerPage    = 500
	filesPerPage       = 300
	assignmentsPerPage = 300
)

// paging is the part of a long list that a page shows: the rows after From, up to To.
type paging struct {
	From, To, Total int
	// Name is the value of the query's page that shows these rows.
	Name string
	// Previous, Next and All are addresses, and empty where they would show nothing new.
	Previous, Next, All string
}

// paginate takes the page that the query names, or else the one with the wanted row.
// The links to other pages leave out the parameter that asked for that row.
func (f *frame) paginate(total, perPage, wanted int, askedBy string) paging {
	if total <= perPage || f.Query("page") == "all" {
		return paging{To: total, Total: total, Name: f.Query("page")}
	}
	n, err := strconv.Atoi(f.Query("page"))
	if err != nil {
		n = wanted/perPage + 1
	}
	last := (total-1)/perPage + 1
	n = min(max(n, 1), last)
	link := func(page any) string { return f.Here("page", page, askedBy, "") }
	p := paging{From: (n - 1) * perPage, To: min(n*perPage, total), Total: total, Name: strconv.Itoa(n), All: link("all")}
	if n > 1 {
		p.Previous = link(n - 1)
	}
	if n < last {
		p.Next = link(n + 1)
	}
	return p
}
