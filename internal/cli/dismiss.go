package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tribunal-review/tribunal/internal/launch"
	"github.com/tribunal-review/tribunal/internal/report"
	"github.com/tribunal-review/tribunal/internal/review"
)

func init() { register(newDismissCommand) }

type dismissOptions struct {
	reason, note string
	undo         bool
}

func newDismissCommand(app *App) *cobra.Command {
	o := &dismissOptions{}
	cmd := &cobra.Command{
		Use:     "dismiss ID --as REASON",
		GroupID: groupDecide,
		Short:   "Dismiss a finding in this review, or undo that",
		Long:    "Dismiss a finding in this review, so that it no longer blocks. Every reason but\nfixed-verified holds on later runs. The start of an id is enough.",
		Args:    cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&o.reason, "as", "", "The `REASON`: one of "+listed(review.Dismissals())+".")
	cmd.Flags().StringVar(&o.note, "note", "", "Put `TEXT` on the record.")
	cmd.Flags().BoolVar(&o.undo, "undo", false, "Take the dismissal back.")
	completeWith(cmd, "as", review.Dismissals())
	app.atRecords(cmd, settingFlags(cmd, "review_id"), func(ctx context.Context, _ *launch.Site, in records, args []string) error {
		return o.run(ctx, app, in, args[0])
	})
	return cmd
}

func (o *dismissOptions) mark() (review.Mark, error) {
	mark := review.Mark{Action: review.Undismiss, Note: o.note}
	switch {
	case o.undo && o.reason != "":
		return mark, errors.New("--undo and --as exclude each other; choose one")
	case o.undo:
		return mark, nil
	case o.reason == "":
		return mark, fmt.Errorf("say why with --as, one of %s", listed(review.Dismissals()))
	}
	reasons, err := choose("--as", []string{o.reason}, review.Dismissals())
	if err == nil {
		mark.Action, mark.Reason = review.Dismiss, reasons[0]
	}
	return mark, err
}

func (o *dismissOptions) run(ctx context.Context, app *App, in records, id string) error {
	mark, err := o.mark()
	if err != nil {
		return err
	}
	f, record, err := in.Mark(ctx, id, mark)
	if err != nil {
		return err
	}
	done := "dismissed as " + string(mark.Reason)
	if o.undo {
		done = "no longer dismissed"
	}
	fmt.Fprintln(app.Stdout, report.Line(fmt.Sprintf("%s is %s: %s", f.ID, done, f.Title)))
	fmt.Fprintln(app.Stderr, report.VerdictLine(record))
	return nil
}
