package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/sale"
	"dibs/internal/staff"
)

// actionNames has, by operation id, what the history calls each change.
var actionNames = map[string]string{
	"create-sale":        staff.ActionCreateSale,
	"edit-sale":          staff.ActionChangeSale,
	"delete-sale":        staff.ActionDeleteSale,
	"erase-sale":         staff.ActionErasePersonalData,
	"hand-in-round":      staff.ActionHandInBeaconRound,
	"add-item":           staff.ActionAddItem,
	"edit-item":          staff.ActionChangeItem,
	"remove-item":        staff.ActionRemoveItem,
	"restock":            staff.ActionChangeStock,
	"upload-roster":      staff.ActionUploadRoster,
	"save-buyer":         staff.ActionCorrectBuyer,
	"remove-buyer":       staff.ActionRemoveBuyer,
	"clear-roster":       staff.ActionRemoveRoster,
	"renew-code":         staff.ActionRenewCode,
	"upload-assignments": staff.ActionAssignFromFile,
	"assign-order":       staff.ActionAssignOrder,
	"swap-unit":          staff.ActionSwapUnit,
	"confirm-order":      staff.ActionConfirmPayment,
	"cancel-order":       staff.ActionCancelOrder,
	"refund-order":       staff.ActionRecordRefund,
	"extend-order":       staff.ActionExtendDeadline,
	"extend-orders":      staff.ActionExtendAllDeadlines,
	"redeem-code":        staff.ActionRedeemCode,
	"unredeem-code":      staff.ActionUndoRedemption,
	"upload-units":       staff.ActionUploadUnits,
	"upload-items":       staff.ActionUploadUnits,
	"make-codes":         staff.ActionMakeCodes,
	"remove-units":       staff.ActionRemoveItemList,
	"remove-unit":        staff.ActionRemoveUnit,
	"retire-unit":        staff.ActionWithholdUnit,
	"invite-roster":      staff.ActionMailPersonalLinks,
	"resend-mail":        staff.ActionSendMailAgain,
	"create-webhook":     staff.ActionAddWebhook,
	"delete-webhook":     staff.ActionRemoveWebhook,
	"resend-failures":    staff.ActionSendEventsAgain,
	"enable-webhook":     staff.ActionEnableWebhook,
}

// noteKey is that of a request's note in its context.
type noteKey struct{}

// noteOf begins the note of a change with what its address says. Its body may be secret, and is left to the handler.
func noteOf(op huma.Operation, r *http.Request) staff.Note {
	return staff.Note{
		Actor: staff.API, Action: cmp.Or(actionNames[op.OperationID], op.Summary),
		Sale: r.PathValue("sale"), Buyer: r.PathValue("buyer"),
		Subject: cmp.Or(r.PathValue("item"), r.PathValue("webhook")),
	}
}

// noteIn returns the note that an operator's request gets if it changes something.
func noteIn(ctx context.Context) *staff.Note { return ctx.Value(noteKey{}).(*staff.Note) }

func noteOrder(ctx context.Context, o sale.Order) {
	note := noteIn(ctx)
	note.Sale, note.Buyer, note.Subject = o.SaleID, o.Buyer, o.ID
}

// noteStatus leaves out the old status, since that would cost a shop one more read for each payment of a rush.
func noteStatus(ctx context.Context, o sale.Order) {
	noteIn(ctx).Changes = staff.StatusChange("", o.Status)
}

// noteCount adds to a note's subject how many things the request made or changed.
func noteCount[N int | int64](ctx context.Context, count N) {
	note := noteIn(ctx)
	note.Subject = strings.TrimSpace(fmt.Sprintf("%s %d", note.Subject, count))
}

func (s *server) noteUnit(ctx context.Context, unit *UnitPath) {
	if state, err := s.admin.Sale(ctx, unit.Sale); err == nil {
		noteIn(ctx).Subject += " " + state.Sale.PublicLabel(unit.Item, unit.Label)
	}
}
