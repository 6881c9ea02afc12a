// Package cache keeps compiled templates, in memory and on disk, within bounds.
package cache

import "container/list"

// Memory holds values up to a total weight, and drops the one that was used longest ago. It always keeps
// the newest, however heavy. It is not safe for concurrent use.
type Memory[V any] struct {
	capacity, weight int64
	order            list.List // of *entry[V], the most recent first
	entries          map[string]*list.Element
}

type entry[V any] struct {
	key    string
	value  V
	weight int64
}

// NewMemory makes a cache.
func NewMemory[V any](capacity int64) *Memory[V] {
	return &Memory[V]{capacity: capacity, entries: map[string]*list.Element{}}
}

// Get gives a value, and counts as a use of it.
func (m *Memory[V]) Get(key string) (value V, ok bool) {
	element, ok := m.entries[key]
	if !ok {
		return value, false
	}
	m.order.MoveToFront(element)
	return element.Value.(*entry[V]).value, true
}

// Put adds or replaces a value.
func (m *Memory[V]) Put(key string, value V, weight int64) {
	if old, ok := m.entries[key]; ok {
		m.remove(old)
	}
	m.entries[key] = m.order.PushFront(&entry[V]{key, value, weight})
	for m.weight += weight; m.weight > m.capacity && m.order.Len() > 1; {
		m.remove(m.order.Back())
	}
}

func (m *Memory[V]) remove(element *list.Element) {
	removed := m.order.Remove(element).(*entry[V])
	m.weight -= removed.weight
	delete(m.entries, removed.key)
}
