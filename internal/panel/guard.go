package panel

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tribunal-review/tribunal/internal/config"
	"github.com/tribunal-review/tribunal/internal/review"
)

// ErrGuard says that a panel has fewer vendors than min_vendors.
var ErrGuard = errors.New("the vendor guard refused the panel")

// guard counts the finders' vendors. The judge adds none, as it finds nothing.
func (l *Lineup) guard(s *config.Settings) {
	for _, m := range l.Members {
		if !slices.Contains(l.Vendors, m.Vendor) {
			l.Vendors = append(l.Vendors, m.Vendor)
		}
	}
	if s.MinVendors <= max(1, len(l.Vendors)) {
		return
	}
	fact := fmt.Sprintf("min_vendors is %d and the panel has %s", s.MinVendors, review.Count(len(l.Vendors), "vendor"))
	if len(l.Vendors) > 0 {
		fact += " (" + strings.Join(l.Vendors, ", ") + ")"
	}
	// To ask for the analyzers alone, for one run, is to ask for no panel. A file cannot slip past the guard that way.
	if l.AnalyzersOnly && s.Origins["models"].Layer >= config.Environment && s.Origins["min_vendors"].Layer < config.Environment {
		l.Notices = append(l.Notices, fmt.Sprintf("the saved min_vendors of %d does not apply, as only the analyzers run", s.MinVendors))
		return
	}
	if s.AllowCorrelated {
		l.Notices = append(l.Notices, "the vendor guard was waived by --allow-correlated: "+fact)
		return
	}
	l.Guard = fmt.Errorf("%w: %s; add a model from another vendor, or pass --allow-correlated", ErrGuard, fact)
}
