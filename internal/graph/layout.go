package graph

import (
	"fmt"
	"math"
	"strconv"

	"github.com/d2lang/dagro"
)

const (
	// The time that a layout takes grows much faster than the graph.
	mostDrawnNodes, mostDrawnEdges = 1000, 3000

	labelHeight = 18.0
	// siteMargin is the room inside a site's frame, and siteHeading the further room for its name.
	siteMargin, siteHeading = 16.0, 22.0
)

type point struct{ x, y float64 }

// box is given by its top left corner.
type box struct{ x, y, width, height float64 }

func (b box) union(other box) box {
	x, y := min(b.x, other.x), min(b.y, other.y)
	return box{x, y, max(b.x+b.width, other.x+other.width) - x, max(b.y+b.height, other.y+other.height) - y}
}

func (b box) grown(by float64) box { return box{b.x - by, b.y - by, b.width + 2*by, b.height + 2*by} }

// shape is all of a graph that its layout depends on.
type shape struct {
	boxes []shapeBox
	links []link
	sites int
}

type shapeBox struct {
	width, height float64
	site          int
}

type link struct {
	from, to   int
	labelWidth float64
}

// layout has a place for each part of a shape, in the same order.
type layout struct {
	bounds       box
	boxes, sites []box
	routes       [][]point
	labels       []point
}

func (s shape) layOut() (result *layout, err error) {
	if len(s.boxes) > mostDrawnNodes || len(s.links) > mostDrawnEdges {
		return nil, fmt.Errorf("%d nodes and %d edges are past the limit for a drawing, which is %d and %d; use the tree or dot format of the graph command",
			len(s.boxes), len(s.links), mostDrawnNodes, mostDrawnEdges)
	}
	if len(s.boxes) == 0 {
		return &layout{}, nil
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("laying out the graph: %v", cause)
		}
	}()
	nodeID, siteID := func(i int) string { return "n" + strconv.Itoa(i) }, func(i int) string { return "s" + strconv.Itoa(i) }
	g := dagro.NewGraph(dagro.GraphOptions{Compound: true, Multigraph: true})
	g.SetGraph(dagro.Attrs{"rankdir": "LR", "nodesep": 24, "edgesep": 12, "ranksep": 44})
	if s.sites > 1 { // A frame gets these as its margins.
		g.SetGraph(dagro.Attrs{"rankdir": "LR", "nodesep": 30, "edgesep": 36, "ranksep": 36})
	}
	for i := range s.sites {
		if s.sites > 1 {
			g.SetNode(siteID(i), dagro.Attrs{})
		}
	}
	for i, b := range s.boxes {
		g.SetNode(nodeID(i), dagro.Attrs{"width": b.width, "height": b.height})
		if s.sites > 1 {
			if err := g.SetParent(nodeID(i), siteID(b.site)); err != nil {
				return nil, err
			}
		}
	}
	edges, spans := make([]dagro.Attrs, len(s.links)), s.spans()
	for i, l := range s.links {
		edges[i] = dagro.Attrs{"minlen": spans[i], "labelpos": "c", "width": l.labelWidth, "height": min(l.labelWidth, labelHeight)}
		g.SetEdge(nodeID(l.from), nodeID(l.to), edges[i], "e"+strconv.Itoa(i))
	}
	for i, l := range s.struts() {
		g.SetEdge(nodeID(l.from), nodeID(l.to), dagro.Attrs{}, "strut"+strconv.Itoa(i))
	}
	if err := dagro.Layout(g); err != nil {
		return nil, fmt.Errorf("laying out the graph: %w", err)
	}

	centre := func(attributes dagro.Attrs) point {
		x, _ := attributes["x"].(float64)
		y, _ := attributes["y"].(float64)
		return point{x, y}
	}
	result = &layout{}
	frames := make([]box, s.sites)
	for i, b := range s.boxes {
		at := centre(g.Node(nodeID(i)).(dagro.Attrs))
		placed := box{math.Round(at.x - b.width/2), math.Round(at.y - b.height/2), b.width, b.height}
		result.boxes = append(result.boxes, placed)
		if frames[b.site].width == 0 {
			frames[b.site] = placed
		}
		frames[b.site] = frames[b.site].union(placed)
	}
	result.bounds = frames[0]
	for _, frame := range frames {
		if s.sites > 1 {
			frame = frame.grown(siteMargin)
			frame.y, frame.height = frame.y-siteHeading, frame.height+siteHeading
			result.sites = append(result.sites, frame)
		}
		result.bounds = result.bounds.union(frame)
	}
	for i, edge := range edges {
		var route []point
		for _, p := range edge["points"].([]dagro.Point) {
			route = append(route, point{p.X, p.Y})
			result.bounds = result.bounds.union(box{x: p.X, y: p.Y})
		}
		label, width := centre(edge), s.links[i].labelWidth
		if width > 0 {
			result.bounds = result.bounds.union(box{label.x - width/2, label.y - labelHeight/2, width, labelHeight})
		}
		result.routes, result.labels = append(result.routes, route), append(result.labels, label)
	}
	return result, nil
}

// columnHeight is how many of count cards go in a column for the whole to have about a screen's proportions.
func columnHeight(count int) int { return max(8, int(math.Ceil(1.4*math.Sqrt(float64(count))))) }

// spans says how many columns each link crosses at least. A hub's many leaves are spread over several, and not stacked in one.
func (s shape) spans() []int {
	neighbours := make([]map[int]bool, len(s.boxes))
	for i := range neighbours {
		neighbours[i] = map[int]bool{}
	}
	for _, l := range s.links {
		neighbours[l.from][l.to], neighbours[l.to][l.from] = true, true
	}
	spans, seen, leafSpan := make([]int, len(s.links)), map[int]int{}, map[int]int{}
	for i, l := range s.links {
		hub, leaf := l.from, l.to
		if len(neighbours[leaf]) > 1 {
			hub, leaf = leaf, hub
		}
		if spans[i] = 1; len(neighbours[leaf]) > 1 {
			continue
		}
		if leafSpan[leaf] == 0 {
			leafSpan[leaf] = 1 + seen[hub]/(2*columnHeight(len(neighbours[hub])))
			seen[hub]++
		}
		spans[i] = leafSpan[leaf]
	}
	return spans
}

// struts are unseen links that put a site's many unconnected parts side by side, and not all in one column.
func (s shape) struts() (struts []link) {
	leader := make([]int, len(s.boxes))
	for i := range leader {
		leader[i] = i
	}
	find := func(i int) int {
		for leader[i] != i {
			leader[i], i = leader[leader[i]], leader[i]
		}
		return i
	}
	needs, needed := map[int]bool{}, map[int]bool{}
	for _, l := range s.links {
		leader[find(l.from)] = find(l.to)
		needs[l.from], needed[l.to] = true, true
	}
	// Each part is entered at a node that nothing needs, and left at one that needs nothing.
	ends, parts := map[int]*link{}, make([][]*link, s.sites)
	for i, b := range s.boxes {
		part := ends[find(i)]
		if part == nil {
			part = &link{from: i, to: i}
			ends[find(i)], parts[b.site] = part, append(parts[b.site], part)
		}
		if !needed[i] {
			part.to = i
		}
		if !needs[i] {
			part.from = i
		}
	}
	for _, parts := range parts {
		for height, i := columnHeight(len(s.boxes)), 0; i+height < len(parts); i++ {
			struts = append(struts, link{from: parts[i].from, to: parts[i+height].to})
		}
	}
	return struts
}
