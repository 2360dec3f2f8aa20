package predicates

import (
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
)

// changed is the predicate for objects of type T with conditions of type C. It
// reads them in place, since converting them would allocate on every heartbeat.
type changed[T client.Object, C any] struct {
	*settings
	conditions func(T) []C
	// describe returns an empty type for an entry that is no condition.
	describe func(*C) (conditionType, status string)
	// same compares type, status and whatever else the settings ask for.
	same func(s *settings, a, b *C) bool
	// heartbeat, if set, recognises the commonest update without an indirect call
	// for each condition.
	heartbeat func(s *settings, before, after T) bool
}

func (p *changed[T, C]) Create(e event.CreateEvent) bool { return !p.ignoreCreate && is[T](e.Object) }
func (p *changed[T, C]) Delete(e event.DeleteEvent) bool { return !p.ignoreDelete && is[T](e.Object) }
func (p *changed[T, C]) Generic(e event.GenericEvent) bool {
	return !p.ignoreGeneric && is[T](e.Object)
}

func (p *changed[T, C]) Update(e event.UpdateEvent) bool {
	oldObj, oldOK := as[T](e.ObjectOld)
	newObj, newOK := as[T](e.ObjectNew)
	if !oldOK || !newOK || p.heartbeat != nil && p.heartbeat(p.settings, oldObj, newObj) {
		return false
	}
	if (!p.ignoreCreate || !p.ignoreDelete) && e.ObjectOld.GetUID() != e.ObjectNew.GetUID() {
		return true
	}
	before, after := p.conditions(oldObj), p.conditions(newObj)
	// Most updates keep the order, which spares the search.
	from := 0
	for from < len(before) && from < len(after) && p.same(p.settings, &before[from], &after[from]) {
		from++
	}
	return p.anyAbsent(after[from:], before) || len(p.targets) == 0 && p.anyAbsent(before[from:], after)
}

// anyAbsent reports whether one of these that matters has no equal among others.
// Treating the lists as sets makes order irrelevant even if a type is repeated.
func (p *changed[T, C]) anyAbsent(these, others []C) bool {
	for i := range these {
		conditionType, status := p.describe(&these[i])
		matters := conditionType != "" && p.watches(conditionType) && (len(p.targets) == 0 || slices.Contains(p.targets, status))
		if matters && !p.contains(others, &these[i]) {
			return true
		}
	}
	return false
}

func (p *changed[T, C]) contains(list []C, c *C) bool {
	for i := range list {
		if p.same(p.settings, &list[i], c) {
			return true
		}
	}
	return false
}

func as[T client.Object](obj client.Object) (T, bool) {
	typed, ok := obj.(T)
	if !ok {
		return typed, false
	}
	v := reflect.ValueOf(obj)
	return typed, v.Kind() != reflect.Pointer || !v.IsNil()
}

func is[T client.Object](obj client.Object) bool {
	_, ok := as[T](obj)
	return ok
}
