"""Each card and wire of the graph in view, in its place. It follows the document by difference."""

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF

from wireloom.graph import INPUTS, Graph, Point, edits
from wireloom.layout import GAP_X, GAP_Y, lay_out
from wireloom.values import ANY, IMAGE
from wireloom_editor import theme
from wireloom_editor.canvas import faces
from wireloom_editor.canvas.faces import HEADER, WIDTH, Face
from wireloom_editor.canvas.routing import Lane, Obstacle, lane_back, lane_past
from wireloom_editor.document import Document, has_item
from wireloom_editor.editing import arrange, decor, nesting
from wireloom_editor.editing.arrange import Box
from wireloom_editor.editing.difference import dropped, replaced
from wireloom_editor.editing.wires import OUTPUT_PREFIX, VALUE, Wire, control_wires, wires_into

# What a layout leaves free under a card for its results.
_TEXT_ROOM, _IMAGE_ROOM = 100, 210
_STUB, _LANE_GAP, _MOST_STEERED = 44, 6, 80


@dataclass(slots=True, eq=False)
class Card:
    """`rect` takes in what a run or a fault adds below the face."""

    item: str
    face: Face
    rect: QRectF
    x: float = 0
    y: float = 0

    def port(self, name: str, output: bool) -> QPointF:
        """Where a wire meets the card: at the port, or for want of one at the header."""
        socket = (self.face.outputs if output else self.face.inputs).get(name)
        y = socket.y if socket else HEADER / 2
        return QPointF(self.x + self.face.width * output, self.y + y)


@dataclass(slots=True, eq=False)
class Link:
    """A wire as it is drawn. One from a missing item is a stub; a removed one has no `line`."""

    wire: Wire
    source: str
    line: QLineF | None = None
    ends: tuple[float, float, float, float] = (0, 0, 0, 0)
    hue: str = "slate"
    lost: bool = False
    lane: Lane | None = None


@dataclass
class Changes:
    """The items that look different or are gone, those that only moved, and the links to redo."""

    redrawn: set[str] = field(default_factory=set)
    moved: set[str] = field(default_factory=set)
    links: set[Link] = field(default_factory=set)


class Board:
    """`rects` has cards, notes and groups. What the file does not place is `guessed`."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.cards: dict[str, Card] = {}
        self.decor: dict[str, decor.Decor] = {}
        self.rects: dict[str, QRectF] = {}
        self.links_in: dict[str, list[Link]] = {}
        self.links_out: defaultdict[str, dict[Link, None]] = defaultdict(dict)
        self.guessed: dict[str, Point] = {}
        self._guesses = {document.entered: self.guessed}
        self._shown = Graph()
        self._surroundings: tuple[object, ...] = (None, None, None)
        self._agents: set[str] = set()
        self._terminals: set[str] = set()
        self._uses = Counter[nesting.Home]()

    def links(self) -> list[Link]:
        return [link for some in self.links_in.values() for link in some]

    def touching(self, item: str) -> list[Link]:
        return [*self.links_in.get(item, ()), *self.links_out.get(item, ())]

    def box(self, item: str) -> Box:
        rect = self.rects[item]
        return Box(rect.x(), rect.y(), rect.width(), rect.height())

    def places(self, items: Iterable[str]) -> dict[str, Point]:
        return {item: self.box(item)[:2] for item in items}

    def resting(self, items: Iterable[str]) -> dict[str, Point]:
        """Where the document has them, whatever a gesture shows."""
        layout = self._shown.layout
        return {
            item: layout.get(item) or self.guessed[item] for item in items if item in self.rects
        }

    def sharers(self, item: str) -> int:
        """How many nodes are the embedded agent that this one is."""
        document, home = self.document, self.document.levels[-1].home
        if item not in self._agents or home is None:
            return 0
        kept = nesting.home_of(document.root, home, self._shown.nodes[item].type)
        return self._uses[kept] if kept else 0

    def bounds(self, items: Iterable[str] | None = None) -> QRectF:
        rects = self.rects.values() if items is None else map(self.rects.__getitem__, items)
        return functools.reduce(QRectF.united, rects, QRectF())

    def free_spot(self, box: Box, also: Iterable[str] = ()) -> Point:
        """The box's own place, or the first below it that is clear of cards and of `also`."""
        left, right = box.x - WIDTH - GAP_Y, box.right + GAP_Y
        column = [item for item, card in self.cards.items() if left < card.x < right]
        others = [Box(*self.box(item)[:2], *self.room(item)) for item in (*column, *also)]
        return arrange.free_spot(box, others)

    def users(self, items: Iterable[str]) -> set[str]:
        """The items that refer to any of these."""
        return {link.wire.item for item in items for link in self.links_out.get(item, ())}

    def pinned(self, graph: Graph) -> Graph:
        """The graph with each guessed place written down, so that it opens again as it looks."""
        unplaced = dropped(self.guessed, graph.layout)
        loose = {item: self.guessed[item] for item in unplaced if has_item(graph, item)}
        return edits.move(graph, loose) if loose else graph

    def with_members(self, items: Iterable[str]) -> list[str]:
        """The items, and all that lies in the groups among them."""
        found = dict.fromkeys(items)
        for frame in [self.rects[item] for item in found if item.startswith(f"{decor.GROUPS}.")]:
            for item, rect in self.rects.items():
                header = QRectF(rect.x(), rect.y(), rect.width(), min(rect.height(), HEADER))
                if frame.contains(header if item in self.cards else rect):
                    found[item] = None
        return list(found)

    def room(self, item: str) -> Point:
        """The size to leave for an item, with what it will show after a run."""
        if item not in self.cards:
            return self.box(item)[2:]
        face = self.cards[item].face
        sockets = face.inputs if face.terminal else face.outputs
        first = next((socket.type for socket in sockets.values()), None)
        below = 0 if first is None else _IMAGE_ROOM if IMAGE in (first, first.item) else _TEXT_ROOM
        return face.width, max(face.height + below, self.rects[item].height())

    def laid_out(self, items: Collection[str]) -> dict[str, Point]:
        wires = [(link.source, item) for item in items for link in self.links_in.get(item, ())]
        return lay_out({item: self.room(item) for item in items}, wires)

    def sync(self) -> Changes:
        document, changes = self.document, Changes()
        graph, before = document.graph, self._shown
        surroundings = (document.entered, document.sources, document.root.agents)
        entered, sources, agents = self._surroundings
        self._shown, self._surroundings = graph, surroundings
        self.guessed = self._guesses.setdefault(document.entered, {})
        anew = entered != document.entered or sources is not document.sources
        old, new = before.nodes, graph.nodes
        edited = replaced(old, new)
        if anew:
            edited = list(new)
        elif agents is not document.root.agents or edited or len(old) != len(new):
            edited += [name for name in self._agents if name in new]
        terminals = [f"{INPUTS}.{name}" for name in graph.inputs]
        terminals += [OUTPUT_PREFIX + name for name in graph.outputs]
        self._sync_decor(changes)
        gone = {*dropped(old, new), *(self._terminals - set(terminals))}
        self._terminals = set(terminals)
        added = [item for item in (*terminals, *edited) if item not in self.cards]
        if len(gone) == len(added) == 1 and not anew and (at := self.guessed.get(min(gone))):
            self.guessed.setdefault(added[0], at)  # It was renamed.
        for item in gone:
            del self.cards[item], self.rects[item]
            self._agents.discard(item)
        changes.redrawn |= gone
        neighbours = self._sync_links([*gone, *terminals, *edited], changes)
        self._sync_faces(dict.fromkeys([*terminals, *edited, *(neighbours & new.keys())]), changes)
        changes.redrawn |= neighbours
        relaid = {*replaced(before.layout, graph.layout), *dropped(before.layout, graph.layout)}
        placed = filter(self.rects.__contains__, relaid | changes.redrawn)
        self._sync_places(self.rects if anew else placed, changes)
        for item in (*gone, *changes.moved):
            changes.links.update(self.touching(item))
        for link in changes.links:
            self.route(link)
        return changes

    def put(self, item: str, x: float, y: float) -> None:
        self.rects[item].moveTo(x, y)
        if card := self.cards.get(item):
            card.x, card.y = x, y

    def route(self, link: Link) -> None:
        wire = link.wire
        source, target = self.cards.get(link.source), self.cards.get(wire.item)
        if target is None or link not in self.links_out[link.source]:
            link.line = None
            return
        end = None if wire.control else target.face.inputs.get(wire.port)
        if source is None:
            y = target.y + (end.y if end else HEADER / 2)
            link.ends, link.lost = (target.x - _STUB, y, target.x, y), True
            link.line, link.lane = QLineF(*link.ends), None
            return
        start = source.face.outputs.get(source.face.output_for(wire.ref))
        link.ends = (
            source.x + source.face.width,
            source.y + (start.y if start else HEADER / 2),
            target.x,
            target.y + (end.y if end else HEADER / 2),
        )
        link.line = QLineF(*link.ends)
        link.lane = None
        if link.ends[2] < link.ends[0]:
            link.lane = lane_back(link.ends, self.box(source.item), self.box(target.item))
        link.hue = theme.type_hue(start.type) if start else "slate"
        link.lost = bool((start and start.lost) or (end and end.lost))

    def steer(self) -> set[Link]:
        """Lead wires round the cards in their way, in a small graph. Gives those that changed."""
        if len(self.cards) > _MOST_STEERED:
            return set()
        obstacles = [Obstacle(self.box(item), self.room(item)[1]) for item in self.cards]
        changed, users = set(), defaultdict[float, list[Point]](list)
        for link in sorted(self.links(), key=lambda link: link.ends):
            if link.ends[0] < link.ends[2]:
                if lane := lane_past(link.ends, obstacles):
                    # Wires from one port may share a lane. Others run side by side.
                    starts, start = users[lane.y], link.ends[:2]
                    starts += [] if start in starts else [start]
                    lane = lane._replace(y=lane.y - _LANE_GAP * starts.index(start))
                if lane != link.lane:
                    link.lane = lane
                    changed.add(link)
        return changed

    def _sync_decor(self, changes: Changes) -> None:
        before, self.decor = self.decor, decor.decor_of(self._shown)
        for item in before.keys() - self.decor.keys():
            del self.rects[item]
            changes.redrawn.add(item)
        for item, one in self.decor.items():
            if before.get(item) != one:
                self.rects[item] = QRectF(0, 0, *one.size)
                changes.redrawn.add(item)

    def _wires_into(self, item: str) -> list[Wire]:
        if node := self._shown.nodes.get(item):
            wires = wires_into(item, node.wires)
            return [*wires, *control_wires(item, node)] if node.keys else wires
        is_output = item.startswith(OUTPUT_PREFIX)
        source = self._shown.outputs.get(item.removeprefix(OUTPUT_PREFIX)) if is_output else None
        return wires_into(item, {VALUE: source}) if source else []

    def _sync_links(self, items: Iterable[str], changes: Changes) -> set[str]:
        """Returns the items that gained or lost an outgoing wire."""
        sources = set()
        for item in items:
            wires, old = self._wires_into(item), self.links_in.get(item, [])
            if wires == [link.wire for link in old]:
                continue
            for link in old:
                del self.links_out[link.source][link]
            links = self.links_in[item] = [Link(wire, edits.item_of(wire.ref)) for wire in wires]
            for link in links:
                self.links_out[link.source][link] = None
            for link in (*old, *links):
                changes.links.add(link)
                sources.add(link.source)
            changes.redrawn.add(item)
        return sources

    def _sync_faces(self, items: Iterable[str], changes: Changes) -> None:
        document, graph = self.document, self._shown
        self._uses = Counter(nesting.uses(document.root))
        for item in items:
            if item in graph.nodes:
                described = document.describe(item)
                if described.type is None:
                    self._agents.add(item)
                used = [link.wire.ref for link in self.links_out.get(item, ())]
                face = faces.node_face(item, described, used, self.sharers(item))
            elif item.startswith(OUTPUT_PREFIX):
                source = graph.outputs[name := item.removeprefix(OUTPUT_PREFIX)]
                face = faces.output_face(name, document.type_of(source) if source else ANY)
            else:
                face = faces.input_face(graph, item.partition(".")[2], bool(document.entered))
            self._set_face(item, face, changes)

    def _set_face(self, item: str, face: Face, changes: Changes) -> None:
        card = self.cards.get(item)
        if card is None:
            rect = self.rects[item] = QRectF(0, 0, face.width, face.height)
            self.cards[item] = Card(item, face, rect)
            changes.moved.add(item)
        elif card.face == face:
            return
        else:
            if card.face.inputs != face.inputs:
                changes.links.update(self.links_in.get(item, ()))
            if card.face.outputs != face.outputs:
                changes.links.update(self.links_out.get(item, ()))
            card.face = face
            card.rect.setHeight(face.height)
        changes.redrawn.add(item)

    def _sync_places(self, items: Iterable[str], changes: Changes) -> None:
        layout, guessed, cards, unplaced = self._shown.layout, self.guessed, self.cards, []
        for item in items:
            at, card = layout.get(item) or guessed.get(item), cards.get(item)
            if at is None:
                unplaced.append(item)
            elif card is None or card.x != at[0] or card.y != at[1]:
                self.put(item, *at)
                changes.moved.add(item)
        if unplaced:
            order = {item: index for index, item in enumerate(self.rects)}
            for item, at in self._guess(sorted(unplaced, key=order.__getitem__)).items():
                guessed[item] = at
                self.put(item, *at)
                changes.moved.add(item)

    def _guess(self, items: list[str]) -> Mapping[str, Point]:
        loose = set(items)
        boxes = {
            item: Box(rect.x(), rect.y(), *self.room(item))
            for item, rect in self.rects.items()
            if item not in loose and not item.startswith(f"{decor.GROUPS}.")
        }
        if not boxes:
            return self.laid_out(items)
        whole = arrange.around(boxes.values())
        if len(items) > 40:
            below = whole.bottom + GAP_X
            return {k: (x + whole.x, y + below) for k, (x, y) in self.laid_out(items).items()}
        for item in items:
            width, height = self.room(item)
            sources = [
                boxes[one.source] for one in self.links_in.get(item, ()) if one.source in boxes
            ]
            targets = [
                boxes[one.wire.item] for one in self.links_out[item] if one.wire.item in boxes
            ]
            x, y = whole.x, whole.y
            if sources:
                x, y = max(box.right for box in sources) + GAP_X, max(sources).y
            elif targets:
                x, y = min(targets).x - width - GAP_X, min(targets).y
            spot = arrange.free_spot(Box(x, y, width, height), boxes.values())
            boxes[item] = Box(*spot, width, height)
        return {item: boxes[item][:2] for item in items}
