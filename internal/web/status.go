package web

import (
	"net/http"

	"dibs/internal/sale"
)

// StatusOf is the status that goes with a refusal.
func StatusOf(code sale.Code) int {
	switch code {
	case sale.CodeInvalid, sale.CodeKeyReused:
		return http.StatusUnprocessableEntity
	case sale.CodeUnauthorized:
		return http.StatusUnauthorized
	case sale.CodeNotEligible, sale.CodeForbidden:
		return http.StatusForbidden
	case sale.CodeNotFound:
		return http.StatusNotFound
	case sale.CodePruned:
		return http.StatusGone
	case sale.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case sale.CodeNotOpen, sale.CodePaused, sale.CodeClosed,
		sale.CodeSoldOut, sale.CodeNotEnough, sale.CodeLimitReached, sale.CodeConflict:
		return http.StatusConflict
	case sale.CodeBusy, sale.CodeRateLimited:
		return http.StatusTooManyRequests
	case sale.CodeUnavailable:
	}
	return http.StatusServiceUnavailable
}
