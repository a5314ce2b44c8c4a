package api

import (
	"context"
	"slices"

	"github.com/tribunal-review/tribunal/internal/store"
)

// Origin is something that asked for a change.
type Origin struct {
	Kind  string `json:"kind" enum:"ticket,incident,discussion,other"`
	URL   Link   `json:"url"`
	Title string `json:"title,omitempty" maxLength:"300"`
	Note  string `json:"note,omitempty" maxLength:"4000" doc:"How it bears on the change."`
}

// Provenance links a review to an origin. No prompt or brief ever holds it.
type Provenance struct {
	store.Item
	Origin
}

// NewProvenance is the input of add_provenance.
type NewProvenance struct {
	ReviewName
	Origin
}

// ProvenanceList is a review's provenance, oldest first.
type ProvenanceList struct {
	Provenance []Provenance `json:"provenance"`
}

func listProvenance(ctx context.Context, c *Call, _ ReviewName) (ProvenanceList, error) {
	if c.Caller.Message != "" {
		return ProvenanceList{}, forbidden("provenance is for people, and is not given to a model")
	}
	links, err := store.Items[Provenance](ctx, c.Store, store.ItemFilter{Kind: store.KindProvenance, ReviewID: c.Place.ReviewID})
	return ProvenanceList{links}, err
}

func addProvenance(ctx context.Context, c *Call, in NewProvenance) (Provenance, error) {
	link := Provenance{Item: c.item(""), Origin: in.Origin}
	link.RunID = ""
	err := c.Store.Change(ctx, c.Place.ReviewID, func(w store.Writer) error {
		known, err := listProvenance(ctx, c, in.ReviewName)
		if err != nil {
			return err
		}
		same := slices.IndexFunc(known.Provenance, func(p Provenance) bool { return p.URL == in.URL })
		if c.Created = same < 0; !c.Created {
			link.Item = known.Provenance[same].Item
		}
		return w.Put(store.KindProvenance, &link)
	})
	return link, err
}

// ProvenanceName names a link in an input.
type ProvenanceName struct {
	ProvenanceID string `json:"provenance_id"`
}

func deleteProvenance(ctx context.Context, c *Call, in ProvenanceName) (Deleted, error) {
	return c.deleteItem(ctx, store.KindProvenance, in.ProvenanceID)
}
