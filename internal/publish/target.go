// Package publish is the outbox: it sends a run to its pull request, and reads
// back what was sent and what people replied. All that it needs to know is on
// the pull request, so doing any of it twice, on any machine, repeats nothing.
package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/secret"
)

// KeyVariable holds the key that signs markers.
const KeyVariable = "TRIBUNAL_SIGNING_KEY"

// minKey keeps out keys that could be guessed from a public signature.
const minKey = 16

// The failures that callers tell apart. A token that may not write gives forge.ErrDenied.
var (
	ErrMoved    = errors.New("the pull request's head has moved")
	ErrUnready  = errors.New("nothing is posted")
	ErrNoToken  = errors.New("there is no token")
	ErrNoRecord = errors.New("the pull request holds no record of a review that this key signed")
)

// Target is a pull request to publish on. Writers of one pull request must take turns.
type Target struct {
	forge.Address
	Client forge.Client

	masker *secret.Masker
	key    string
}

// Connect sends nothing yet. The masker is told of the key and of each token.
// Without a key, markers are signed with the token: whoever holds that can set
// the status anyway, and a token that lasts for one job verifies nothing older.
func Connect(at forge.Address, key string, masker *secret.Masker) (t *Target, err error) {
	if key = strings.TrimSpace(key); key != "" && len(key) < minKey {
		return nil, fmt.Errorf("%s is shorter than %d characters; make one with: openssl rand -hex 32", KeyVariable, minKey)
	}
	hidden := map[string]bool{"": true}
	var hiding sync.Mutex
	hide := func(text string) {
		hiding.Lock()
		defer hiding.Unlock()
		if !hidden[text] {
			hidden[text] = true
			masker.Add(text)
		}
	}
	hide(key)
	source := at.Token
	at.Token = func(ctx context.Context) (string, error) {
		token, err := source(ctx)
		hide(token)
		return token, err
	}
	t = &Target{Address: at, masker: masker, key: key}
	t.Client, err = forge.Open(at)
	return t, err
}

// Ready fails with ErrNoToken where nothing could be posted.
func (t *Target) Ready(ctx context.Context) error {
	token, err := t.Token(ctx)
	if err == nil && token == "" {
		err = fmt.Errorf("%w for %s; %s", ErrNoToken, t.URL, t.TokenHint())
	}
	return err
}

// PullRequest reads the pull request as it is now.
func (t *Target) PullRequest(ctx context.Context) (forge.PullRequest, error) {
	pr, err := t.Client.PullRequest(ctx)
	if _, refused := errors.AsType[*forge.Error](err); refused && t.Ready(ctx) != nil {
		err = fmt.Errorf("%w; if the repository is private, %s", err, t.TokenHint())
	}
	if err == nil && pr.Head == "" {
		err = errors.New("the forge names no head commit for it yet; try again shortly")
	}
	if err != nil {
		return pr, fmt.Errorf("read %s: %w", t.Page(), err)
	}
	return pr, nil
}

// board is what stands on the pull request.
type board struct {
	signer signer
	self   string
	// comments are all of them, oldest first.
	comments []forge.Comment
	// summary holds the newest record. Own is the first that this login wrote.
	summary, own *forge.Comment
	// ledger is the newest that the key signed, or nil.
	ledger *ledger
	// threads are our inline comments, and event the marker of our last review that was more than a comment.
	threads []thread
	event   string
	notices []string
}

// thread is one of our inline comments.
type thread struct {
	forge.Comment
	marker threadMarker
}

// read sorts out our comments. One that has our login but not our signature
// gives no record. Where no key is set, it still keeps us from posting the same again.
func (t *Target) read(ctx context.Context) (b *board, err error) {
	token, err := t.Token(ctx)
	if err != nil {
		return nil, err
	}
	b = &board{signer: signer{key: cmp.Or(t.key, token), page: strings.ToLower(t.Page())}}
	if t.key != "" {
		b.signer.prefix = byKey
	}
	if b.comments, err = t.Client.Comments(ctx); err != nil {
		return nil, fmt.Errorf("read the comments of %s: %w", t.Page(), err)
	}
	if token != "" {
		if b.self, err = t.Client.Self(ctx); err != nil {
			return nil, fmt.Errorf("ask %s whose token this is: %w", t.URL, err)
		}
	}
	slices.SortStableFunc(b.comments, func(x, y forge.Comment) int { return momentOf(x).compare(momentOf(y)) })
	unsigned := false
	for _, c := range b.comments {
		m, found := parseMarker(c.Body)
		signed := found && b.signer.verifies(m, c.Author.Login)
		own := found && strings.EqualFold(c.Author.Login, b.self)
		unsigned = unsigned || found && !signed && m.kind == summaryKind
		if signed || own && t.key == "" {
			if err := b.take(c, m, signed); err != nil {
				return nil, err
			}
		}
	}
	if unsigned && b.ledger == nil {
		b.notices = append(b.notices, "an earlier summary is not signed with this key, so its findings and marks are not recovered; give every job and machine the same "+KeyVariable)
	}
	return b, nil
}

func (b *board) take(c forge.Comment, m marker, signed bool) error {
	switch {
	case m.kind == threadKind && c.Place == forge.OnLine:
		b.threads = append(b.threads, thread{c, parseThreadMarker(m.payload)})
	case m.kind == eventKind:
		b.event = m.payload
	case m.kind != summaryKind || c.Place != forge.Conversation:
	case !signed:
		// To write over a summary that has a key would lose the marks of those who hold it.
		if !strings.HasPrefix(m.signature, byKey) {
			b.summary = cmp.Or(b.summary, &c)
		}
	default:
		l, err := unpack(m.payload)
		if err != nil {
			return fmt.Errorf("read the record in %s: %w", c.URL, err)
		}
		if strings.EqualFold(c.Author.Login, b.self) {
			b.own = cmp.Or(b.own, &c)
		}
		// A copy of an older summary, posted through our login, loses to the newer one.
		if b.ledger == nil || l.Serial > b.ledger.Serial {
			b.summary, b.ledger = &c, l
		}
	}
	return nil
}
