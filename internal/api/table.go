package api

import "github.com/tribunal-review/tribunal/internal/store"

// table is every operation of this package.
func table() []Operation {
	var (
		repository      = In{store.KindRepository}
		review          = In{store.KindReview}
		run             = In{store.KindRun}
		runOrReview     = In{store.KindRun, store.KindReview}
		runOrRepository = In{store.KindRun, store.KindRepository}
		assignment      = In{store.KindAssignment}
		finding         = In{store.KindFinding}
		ticket          = In{store.KindTicket}
		provenance      = In{store.KindProvenance}
		message         = In{store.KindMessage}
		note            = In{store.KindNote}
	)
	return []Operation{
		Define(Spec{Name: "get_config", Route: "GET /api/config", Right: Read, In: repository, Resource: "config",
			Summary: "Read a repository's config state, lens tree, scales, report sections, canned requests and writable fields."}, getConfig),
		Define(Spec{Name: "get_brief", Route: "GET /api/brief", Right: Read, In: runOrRepository, Resource: "config",
			Summary: "Read one lens's brief: the shared contract, what it inherits, and its own text."}, getBrief),
		Define(Spec{Name: "list_skills", Route: "GET /api/skills", Right: Read, Resource: "config", Tools: NoTool,
			Summary: "List the instructions for agents."}, listSkills),
		Define(Spec{Name: "read_skill", Route: "GET /api/skills/{name}", Right: Read, Resource: "config", Tools: Simple,
			Summary: "Read instructions for agents. Start with overview."}, readSkill),

		Define(Spec{Name: "list_repositories", Route: "GET /api/repositories", Right: Read, Resource: "reviews",
			Summary: "List the registered repositories."}, listRepositories),
		Define(Spec{Name: "get_stats", Route: "GET /api/stats", Right: Read, Resource: "reviews",
			Summary: "Count, by reviewer and by lens, the findings raised, confirmed, fixed and dismissed, with their cost."}, getStats),
		Define(Spec{Name: "list_reviews", Route: "GET /api/reviews", Right: Read, Resource: "reviews", Tools: Simple,
			Summary: "List reviews, each with its latest run and verdict."}, listReviews),
		Define(Spec{Name: "get_review", Route: "GET /api/reviews/{review_id}", Right: Read, In: review, Resource: "reviews",
			Summary: "Read a review and list its runs."}, getReview),
		Define(Spec{Name: "start_review", Route: "POST /api/reviews", Right: Admin, In: repository, Resource: "reviews", Tools: Simple, Creates: true,
			Summary: "Review a change with the configured panel. Answers with the run, whose id get_run takes."}, startReview),

		Define(Spec{Name: "start_run", Route: "POST /api/runs", Right: Admin, In: repository, Resource: "runs", Creates: true,
			Summary: "Start a run that outside agents work, with one assignment for each lens. A known key resumes its run."}, startRun),
		Define(Spec{Name: "get_run", Route: "GET /api/runs/{run_id}", Right: Read, In: run, Resource: "runs", Tools: Simple,
			Summary: "Read a run's state, progress and verdict. With wait, it answers as soon as the run ends."}, getRun),
		Define(Spec{Name: "get_record", Route: "GET /api/runs/{run_id}/record", Right: Read, In: run, Resource: "runs", Tools: NoTool,
			Summary: "Read a run with its plan, assignments and findings."}, getRecord),
		Define(Spec{Name: "update_run", Route: "PATCH /api/runs/{run_id}", Right: Triage, In: run, Resource: "runs",
			Summary: "Write a run's recommendation, summary or reviewer notes."}, updateRun),
		Define(Spec{Name: "put_briefing", Route: "PUT /api/runs/{run_id}/briefing", Right: Triage, In: run, Resource: "runs", Creates: true,
			Summary: "Store, once, the map of the change that every reviewer reads."}, putBriefing),
		Define(Spec{Name: "get_briefing", Route: "GET /api/runs/{run_id}/briefing", Right: Read, In: run, Resource: "runs",
			Summary: "Read the shared briefing."}, getBriefing),
		Define(Spec{Name: "synthesize_run", Route: "POST /api/runs/{run_id}/synthesize", Right: Triage, In: run, Resource: "runs",
			Summary: "Number the findings that have a section F1..Fn: by the given order, then by section, severity, lens and index."}, synthesizeRun),
		Define(Spec{Name: "complete_run", Route: "POST /api/runs/{run_id}/complete", Right: Triage, In: run, Resource: "runs",
			Summary: "End a run that outside agents worked. It waits for the panel's rulings, and answers with the verdict."}, completeRun),
		Define(Spec{Name: "cancel_run", Route: "POST /api/runs/{run_id}/cancel", Right: Admin, In: run, Resource: "runs",
			Summary: "Interrupt a run. What is finished stays."}, cancelRun),
		Define(Spec{Name: "resume_run", Route: "POST /api/runs/{run_id}/resume", Right: Admin, In: run, Resource: "runs",
			Summary: "Go on with a run: redo what failed or was interrupted."}, resumeRun),
		Define(Spec{Name: "waive_run", Route: "POST /api/runs/{run_id}/waive", Right: Triage, In: run, Resource: "runs", Tools: NoTool,
			Summary: "Accept an incomplete run's gaps for its head, on the record. For people only."}, waiveRun),
		Define(Spec{Name: "get_rollup", Route: "GET /api/runs/{run_id}/rollup", Right: Read, In: run, Resource: "runs",
			Summary: "Read the blocking count, and what the staged and posted findings would tell the author."}, getRollup),
		Define(Spec{Name: "get_outbox", Route: "GET /api/outbox", Right: Read, In: runOrReview, Resource: "runs",
			Summary: "Preview exactly what publishing would post to the pull request: comments, summary and status."}, getOutbox),
		Define(Spec{Name: "publish_outbox", Route: "POST /api/outbox", Right: Triage, In: runOrReview, Resource: "runs",
			Summary: "Post the outbox to the pull request, as a comment, an approval or a request for changes. Repeating it posts nothing twice."}, publishOutbox),
		Define(Spec{Name: "get_diff", Route: "GET /api/runs/{run_id}/diff", Right: Read, In: run, Resource: "runs",
			Summary: "Read the reviewed diff."}, getDiff),
		Define(Spec{Name: "list_hunks", Route: "GET /api/runs/{run_id}/hunks", Right: Read, In: run, Resource: "runs", Tools: NoTool,
			Summary: "List the hunks of the change, or of what changed since another run, with who read each."}, listHunks),
		Define(Spec{Name: "read_file", Route: "GET /api/runs/{run_id}/file", Right: Read, In: run, Resource: "runs",
			Summary: "Read lines of any file as it was reviewed."}, readFile),

		Define(Spec{Name: "list_assignments", Route: "GET /api/runs/{run_id}/assignments", Right: Read, In: run, Resource: "assignments",
			Summary: "List a run's assignments."}, listAssignments),
		Define(Spec{Name: "get_assignment", Route: "GET /api/assignments/{assignment_id}", Right: Read, In: assignment, Resource: "assignments",
			Summary: "Read an assignment, with its report and every candidate as it arrived."}, getAssignment),
		Define(Spec{Name: "get_task", Route: "GET /api/assignments/{assignment_id}/task", Right: Read, In: assignment, Resource: "assignments",
			Summary: "Read the diff, evidence and task that the panel would get for an assignment."}, getTask),
		Define(Spec{Name: "claim_assignment", Route: "POST /api/assignments/{assignment_id}/claim", Right: Triage, In: assignment, Resource: "assignments",
			Summary: "Take an assignment under a lease. Of several agents, one wins and the others get 409."}, claimAssignment),
		Define(Spec{Name: "update_assignment", Route: "PATCH /api/assignments/{assignment_id}", Right: Triage, In: assignment, Resource: "assignments",
			Summary: "Set an assignment's status, outcome, scope notes, report or token usage."}, updateAssignment),
		Define(Spec{Name: "submit_rulings", Route: "POST /api/assignments/{assignment_id}/rulings", Right: Triage, In: assignment, Resource: "assignments",
			Summary: "Rule on the findings of a verify assignment, which completes it."}, submitRulings),

		Define(Spec{Name: "list_findings", Route: "GET /api/findings", Right: Read, In: runOrReview, Resource: "findings", Tools: Simple,
			Summary: "List or search the findings of a run, or of a review's latest run, the most pressing first."}, listFindings),
		Define(Spec{Name: "get_finding", Route: "GET /api/findings/{finding_id}", Right: Read, In: finding, Resource: "findings", Tools: Simple,
			Summary: "Read a finding with its code, ruling, sources, marks and history."}, getFinding),
		Define(Spec{Name: "upsert_findings", Route: "POST /api/assignments/{assignment_id}/findings", Right: Triage, In: assignment, Resource: "findings",
			Summary: "Add findings to an assignment, or replace those with the same index. A warning keeps the finding."}, upsertFindings),
		Define(Spec{Name: "replace_findings", Route: "PUT /api/assignments/{assignment_id}/findings", Right: Triage, In: assignment, Resource: "findings",
			Summary: "Replace all of an assignment's findings with these."}, replaceFindings),
		Define(Spec{Name: "add_finding", Route: "POST /api/runs/{run_id}/findings", Right: Triage, In: run, Resource: "findings", Tools: NoTool, Creates: true,
			Summary: "Write your own finding. For people only: it needs no verifier."}, addFinding),
		Define(Spec{Name: "update_finding", Route: "PATCH /api/findings/{finding_id}", Right: Triage, In: finding, Resource: "findings",
			Summary: "Edit, promote, merge or move a finding. Its candidates stay as they arrived."}, updateFinding),
		Define(Spec{Name: "delete_finding", Route: "DELETE /api/findings/{finding_id}", Right: Triage, In: finding, Resource: "findings",
			Summary: "Take back a finding that an outside agent or a person wrote in this run. Its candidates stay on record."}, deleteFinding),
		Define(Spec{Name: "refresh_anchors", Route: "POST /api/runs/{run_id}/anchors", Right: Triage, In: run, Resource: "findings",
			Summary: "Follow a run's findings to a new head, and count them as active, moved or stale."}, refreshAnchors),

		Define(Spec{Name: "mark_finding", Route: "POST /api/findings/{finding_id}/marks", Right: Triage, In: finding, Resource: "marks",
			Summary: "Dismiss, stage or follow up one finding, when a person asks."}, markFinding),
		Define(Spec{Name: "mark_findings", Route: "POST /api/marks", Right: Triage, In: runOrReview, Resource: "marks", Tools: Simple,
			Summary: "Dismiss, stage or follow up findings, only when a person asks. Lists what was declined."}, markFindings),

		Define(Spec{Name: "list_tickets", Route: "GET /api/reviews/{review_id}/tickets", Right: Read, In: review, Resource: "tickets",
			Summary: "List a review's tickets."}, listTickets),
		Define(Spec{Name: "get_ticket", Route: "GET /api/tickets/{ticket_id}", Right: Read, In: ticket, Resource: "tickets",
			Summary: "Read a ticket."}, getTicket),
		Define(Spec{Name: "seed_tickets", Route: "POST /api/reviews/{review_id}/tickets/seed", Right: Triage, In: review, Resource: "tickets", Creates: true,
			Summary: "Draft one ticket for each fix group, when a person asks. Repeating it updates the drafts."}, seedTickets),
		Define(Spec{Name: "add_ticket", Route: "POST /api/reviews/{review_id}/tickets", Right: Triage, In: review, Resource: "tickets", Creates: true,
			Summary: "Draft a ticket of chosen findings, or a parent for others, when a person asks."}, addTicket),
		Define(Spec{Name: "update_ticket", Route: "PATCH /api/tickets/{ticket_id}", Right: Triage, In: ticket, Resource: "tickets",
			Summary: "Edit or nest a ticket, or change its state."}, updateTicket),
		Define(Spec{Name: "file_ticket", Route: "POST /api/tickets/{ticket_id}/file", Right: Triage, In: ticket, Resource: "tickets",
			Summary: "Record that you filed a ready ticket in the tracker. Every member is marked ticketed."}, fileTicket),

		Define(Spec{Name: "list_provenance", Route: "GET /api/reviews/{review_id}/provenance", Right: Read, In: review, Resource: "provenance",
			Summary: "List what asked for the change. Never pass it to a reviewer."}, listProvenance),
		Define(Spec{Name: "add_provenance", Route: "POST /api/reviews/{review_id}/provenance", Right: Triage, In: review, Resource: "provenance", Creates: true,
			Summary: "Link a review to a ticket, incident or discussion. A known URL is updated."}, addProvenance),
		Define(Spec{Name: "delete_provenance", Route: "DELETE /api/provenance/{provenance_id}", Right: Triage, In: provenance, Resource: "provenance",
			Summary: "Remove a link."}, deleteProvenance),

		Define(Spec{Name: "send_message", Route: "POST /api/messages", Right: Triage, In: runOrReview, Resource: "messages", Creates: true,
			Summary: "Send a person's line or canned request to the agent, on a run or on a whole review."}, sendMessage),
		Define(Spec{Name: "list_messages", Route: "GET /api/messages", Right: Read, In: runOrReview, Resource: "messages",
			Summary: "List messages. With wait, it answers as soon as there is one to claim."}, listMessages),
		Define(Spec{Name: "stream_messages", Route: "GET /api/stream/messages", Right: Read, Resource: "messages", Streams: true,
			Summary: "Stream the subjects' pending messages, then each new one and each whose lease runs out."}, streamMessages),
		Define(Spec{Name: "get_message", Route: "GET /api/messages/{message_id}", Right: Read, In: message, Resource: "messages",
			Summary: "Read a message."}, getMessage),
		Define(Spec{Name: "claim_message", Route: "POST /api/messages/{message_id}/claim", Right: Triage, In: message, Resource: "messages",
			Summary: "Take a message under a lease. Of several agents, one wins and the others get 409."}, claimMessage),
		Define(Spec{Name: "answer_message", Route: "POST /api/messages/{message_id}/answer", Right: Triage, In: message, Resource: "messages",
			Summary: "Answer a message, after doing what it asks."}, answerMessage),

		Define(Spec{Name: "list_notes", Route: "GET /api/runs/{run_id}/notes", Right: Read, In: run, Resource: "notes",
			Summary: "List the notes on a run's diff."}, listNotes),
		Define(Spec{Name: "add_note", Route: "POST /api/runs/{run_id}/notes", Right: Triage, In: run, Resource: "notes", Creates: true,
			Summary: "Write a note on a line. It is never posted unless a person promotes it."}, addNote),
		Define(Spec{Name: "update_note", Route: "PATCH /api/notes/{note_id}", Right: Triage, In: note, Resource: "notes",
			Summary: "Edit a note."}, updateNote),
		Define(Spec{Name: "delete_note", Route: "DELETE /api/notes/{note_id}", Right: Triage, In: note, Resource: "notes",
			Summary: "Delete a note."}, deleteNote),
		Define(Spec{Name: "promote_note", Route: "POST /api/notes/{note_id}/promote", Right: Triage, In: note, Resource: "notes", Tools: NoTool,
			Summary: "Make a staged finding of a note. For people only."}, promoteNote),

		Define(Spec{Name: "list_events", Route: "GET /api/events", Right: Read, Resource: "events",
			Summary: "List what changed after a cursor. With wait, it answers as soon as something does."}, listEvents),
		Define(Spec{Name: "stream_events", Route: "GET /api/stream/events", Right: Read, Resource: "events", Streams: true,
			Summary: "Stream what changes. Last-Event-ID or after resumes with nothing missed."}, streamEvents),
	}
}
