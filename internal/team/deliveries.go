package team

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tribunal-review/tribunal/internal/api"
	"github.com/tribunal-review/tribunal/internal/forge"
	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/publish"
	"github.com/tribunal-review/tribunal/internal/team/webhook"
)

// deliveryTime bounds reading one delivery.
const deliveryTime = 30 * time.Second

// MountWebhooks adds each forge's route to a server, which limits the size of bodies.
func (t *Team) MountWebhooks(server *api.Server) error {
	for name, h := range t.forges {
		if t.getenv(h.secretVariable) == "" {
			return fmt.Errorf("team.forges.%s: set %s to the secret of its webhooks", name, h.secretVariable)
		}
	}
	server.HandleOpen("POST /webhooks/{forge}", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(deliveryTime))
		result, err := t.deliver(r)
		if err != nil {
			t.Log.Warn("delivery refused", "forge", r.PathValue("forge"), "error", err)
			api.WriteError(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if result == "queued" {
			w.WriteHeader(http.StatusAccepted)
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"result": result})
	}))
	return nil
}

// deliver says what came of a delivery. One that is of no interest is no error:
// GitLab turns off a webhook that keeps failing.
func (t *Team) deliver(r *http.Request) (result string, err error) {
	name := r.PathValue("forge")
	h := t.forges[name]
	if h == nil {
		return "", api.Fail(http.StatusNotFound, "team.forges has no forge of that name")
	}
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", api.Fail(http.StatusRequestEntityTooLarge, "the body is over %d MB", api.MaxBody>>20)
	} else if err != nil {
		return "", api.Invalid("read the body: %v", err)
	}
	event, err := webhook.Read(h.Kind, t.getenv(h.secretVariable), r.Header, body)
	switch {
	case errors.Is(err, webhook.ErrSignature):
		return "", api.Fail(http.StatusUnauthorized, "%v", err)
	case err != nil:
		return "", api.Invalid("%v", err)
	}
	job, wanted := jobFor(name, event)
	if !wanted {
		return "ignored", nil
	}
	repository := launch.ForgeRepository(forge.Address{Host: h.Host, Path: job.Repository})
	if result = "not_allowed"; t.allows(repository.Name) {
		added, err := t.queue.Add(r.Context(), job)
		if err != nil {
			t.Log.Error("delivery not stored", "error", err)
			return "", api.Fail(http.StatusServiceUnavailable, "the store does not answer; deliver it again")
		}
		result = map[bool]string{true: "queued", false: "repeated"}[added]
	}
	t.count(r.Context(), "deliveries", result)
	t.Log.Info("delivery", "result", result, "repository", repository.Name, "pull_request", job.Number, "event", job.Event)
	return result, nil
}

// jobFor keeps no word of a comment: the job reads what it needs from the forge.
func jobFor(forgeName string, e *webhook.Event) (job pullJob, wanted bool) {
	if e == nil {
		return job, false
	}
	job = pullJob{pull: pull{forgeName, e.Repository, e.Number}, Event: e.ID, Changed: e.Comment == nil, Head: e.Head}
	if e.Comment != nil {
		for _, command := range publish.Commands(e.Comment.Body) {
			if command.Verb == "review" {
				job.Asker = &e.Comment.Author
			} else {
				job.Replied = true
			}
		}
	}
	return job, job.Changed || job.Replied || job.Asker != nil
}
