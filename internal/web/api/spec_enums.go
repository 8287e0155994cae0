package api

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"dibs/internal/feed"
	"dibs/internal/sale"
)

// enum is a type whose values the OpenAPI document lists, once, under a name.
type enum struct {
	name   string
	of     reflect.Type
	values []any // huma takes them so.
}

func enumOf[T ~string](name string, values ...T) enum {
	return enum{name, reflect.TypeFor[T](), views(values, func(value T) any { return string(value) })}
}

// lossReason is a refusal's code, or the fate of an order or of an entry.
type lossReason string

func lossReasons() []lossReason {
	fates := []lossReason{
		lossReason(sale.StatusExpired), lossReason(sale.StatusCancelled), lossReason(sale.StatusRefundDue),
		lossReason(sale.EntryWithdrawn),
	}
	return append(views(sale.Codes, func(code sale.Code) lossReason { return lossReason(code) }), fates...)
}

var enums = []enum{
	enumOf("ProblemCode", sale.Codes...),
	enumOf("LossReason", lossReasons()...),
	enumOf("EventType", feed.AllTypes()...),
	enumOf("SignInWay", sale.KnownWays...),
	enumOf("Provider", sale.AllProviders...),
	enumOf("OrderStatus",
		sale.StatusHeld, sale.StatusConfirmed, sale.StatusExpired, sale.StatusCancelled, sale.StatusRefundDue),
	enumOf("BuyerState", sale.BuyerWon, sale.BuyerWaiting, sale.BuyerQueued, sale.BuyerLost, sale.BuyerNone),
	enumOf("EntryStatus", sale.EntryWaiting, sale.EntryServed, sale.EntryWithdrawn, sale.EntryLost),
	enumOf("RefundStatus", sale.RefundDue, sale.RefundSent, sale.RefundDone, sale.RefundFailed),
	enumOf("UnitStatus", sale.UnitAvailable, sale.UnitOwned, sale.UnitRetired),
	enumOf("Phase", sale.PhaseUpcoming, sale.PhaseEntry, sale.PhaseOpen, sale.PhasePaused, sale.PhaseClosed),
	enumOf("Audience", sale.AudienceAnyone, sale.AudienceRoster),
	enumOf("ItemKind", sale.KindCounted, sale.KindNumbered, sale.KindCodes),
	enumOf("Pick", sale.PickInOrder, sale.PickRandom),
	enumOf("DrawAlgorithm", sale.DrawV1, sale.DrawV2),
}

// enumIn finds the enum that a field's type is, or points to, or lists.
func enumIn(t reflect.Type) (enum, bool) {
	if optional, isOne := reflect.Zero(t).Interface().(interface{ valueType() reflect.Type }); isOne && t.Kind() == reflect.Struct {
		t = optional.valueType()
	}
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if index := slices.IndexFunc(enums, func(e enum) bool { return e.of == t }); index >= 0 {
		return enums[index], true
	}
	return enum{}, false
}

// inPlaceOf returns a property's schema with the enum where it had any text.
func (e enum) inPlaceOf(property huma.Schema) *huma.Schema {
	reference := &huma.Schema{Ref: schemaPrefix + e.name}
	switch {
	case property.Type == huma.TypeArray:
		property.Items = reference
		return &property
	case property.Nullable:
		return &huma.Schema{Description: property.Description, OneOf: []*huma.Schema{reference, {Type: "null"}}}
	}
	reference.Description = property.Description
	return reference
}

// withEnums returns a copy of a struct's schema whose properties refer to their enums.
func withEnums(schema huma.Schema, of reflect.Type) *huma.Schema {
	schema.Properties = maps.Clone(schema.Properties)
	for _, field := range reflect.VisibleFields(of) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if e, isEnum := enumIn(field.Type); isEnum && schema.Properties[name] != nil {
			schema.Properties[name] = e.inPlaceOf(*schema.Properties[name])
		}
	}
	return &schema
}
