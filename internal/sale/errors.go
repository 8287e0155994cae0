package sale

import (
	"errors"
	"fmt"
	"time"
)

// Code is the stable name of a reason for saying no.
type Code string

// The codes that programs are written against.
const (
	CodeInvalid      Code = "invalid"
	CodeUnauthorized Code = "unauthorized"
	CodeForbidden    Code = "forbidden"
	CodeNotEligible  Code = "not_eligible"
	CodeNotFound     Code = "not_found"
	CodeTooLarge     Code = "too_large"
	CodeNotOpen      Code = "not_open"
	CodePaused       Code = "paused"
	CodeClosed       Code = "closed"
	CodeSoldOut      Code = "sold_out"
	CodeNotEnough    Code = "not_enough"
	CodeLimitReached Code = "limit_reached"
	CodeConflict     Code = "conflict"
	CodeKeyReused    Code = "key_reused"
	CodeRateLimited  Code = "rate_limited"
	CodeBusy         Code = "busy"
	CodeUnavailable  Code = "unavailable"
)

// Error is a refusal that can be shown to whoever asked.
type Error struct {
	Code Code
	// Detail says what to do.
	Detail string
	// Field names the input at fault, with CodeInvalid.
	Field string
	// MayReturn says, with CodeSoldOut, that units are held and may come back.
	MayReturn bool
	// RetryAfter is, with CodeRateLimited, how long to wait.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Detail }

// Errorf makes a refusal.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid refuses one field; the text continues a sentence that begins with its name.
func Invalid(field, format string, args ...any) *Error {
	return &Error{Code: CodeInvalid, Field: field, Detail: field + " " + fmt.Sprintf(format, args...) + "."}
}

// CodeOf returns the code of a refusal, and "" for any other error.
func CodeOf(err error) Code {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Code
	}
	return ""
}

// Refusals that need no particulars.
var (
	ErrNoSale      = Errorf(CodeNotFound, "There is no such sale. Check its id.")
	ErrNoItem      = Errorf(CodeNotFound, "This sale has no such item. Check its id.")
	ErrNoOrder     = Errorf(CodeNotFound, "There is no such order. Check its id.")
	ErrSaleExists  = Errorf(CodeConflict, "A sale with this id exists. Choose another id.")
	ErrBadCursor   = Invalid("after", "must be the next of an earlier page of this list")
	errBadPace     = Invalid("pace", "must be from 0.001 to 1000000 orders a second, or null for none")
	ErrErased      = Errorf(CodeConflict, "The personal data of this sale has been erased, so it cannot change any more.")
	ErrBusy        = Errorf(CodeBusy, "Too many requests are waiting. Repeat this one in a moment.")
	ErrUnavailable = Errorf(CodeUnavailable, "The ledger gave no answer, so the outcome is unknown. Repeat the same request.")

	errNoUnit      = Errorf(CodeNotFound, "This item has no such unit. Check its label.")
	errNoMember    = Errorf(CodeNotFound, "This buyer is not on the sale's roster. Check the id.")
	errNotEligible = Errorf(CodeNotEligible, "This sale is for the buyers on its roster, and this one is not on it.")
	errNotOpen     = Errorf(CodeNotOpen, "The sale has not opened. Claim again at opens_at.")
	errPaused      = Errorf(CodePaused, "The sale is paused. Claim again once it resumes.")
	errClosed      = Errorf(CodeClosed, "The sale has closed.")
	errSoldOut     = Errorf(CodeSoldOut, "This item is sold out.")
	errMayReturn   = &Error{Code: CodeSoldOut, MayReturn: true, Detail: "This item is sold out, but unpaid units may return. Try again later."}
	errKeyReused   = Errorf(CodeKeyReused, "This Idempotency-Key was used for another item or quantity. Use a new key for a new request.")
)
