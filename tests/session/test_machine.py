"""Any sequence of actions, restarts included, against a model of plain dictionaries."""

import random
from copy import deepcopy

import pytest

import stackviz as sv
from stackviz.session import Session
from tests.session.conftest import finish, shop

UPLOADS = [shop(0), shop(1)]
LEARNERS = ["lda", "naive_bayes", "tree"]


class Machine:
    """`controls` is what the user has said about each dataset, and `saved` what they have run and annotated."""

    def __init__(self, user, rng):
        self.user = user
        self.rng = rng
        self.place = 0
        self.controls = {0: self.fresh({"learners": LEARNERS[:2], "folds": 2})}
        self.saved = {}
        self.sweeps = {}
        self.n_saved = 0

    @staticmethod
    def fresh(before):
        own = {"target": "churn", "group": None, "positive": "yes", "metric": "auto", "miss": {}, "used": {}}
        return own | {"learners": before["learners"], "folds": before["folds"]}

    @property
    def session(self):
        return self.user.session

    @property
    def now(self):
        return self.controls[self.place]

    @property
    def rule(self):
        return self.now["target"], self.now["positive"]

    def essence(self):
        return self.place, *(self.now[name] for name in ("target", "group", "learners", "folds"))

    def pick(self, deleted=False):
        ids = [id for id, one in self.saved.items() if one["deleted"] == deleted]
        return self.rng.choice(ids) if ids else None

    def upload(self):
        place = self.rng.randrange(2)
        self.session.upload(UPLOADS[place])
        self.controls.setdefault(place, self.fresh(self.now))
        self.place = place

    def upload_rubbish_and_go_back(self):
        source = self.session.source
        self.session.upload(sv.data.Upload("rubbish.csv", b"a\n"))
        assert not self.session.is_current
        self.session.choose_source(source)

    def target(self):
        target = self.rng.choice([name for name in ("churn", "member", "tier") if name != self.now["target"]])
        self.session.set_role(target, "target")
        self.now.update(target=target, positive={"churn": "yes", "member": "in", "tier": "low"}[target])
        self.session.edit_options(positive=self.now["positive"])

    def group(self):
        self.now["group"] = None if self.now["group"] else "branch"
        self.session.split_by("group", self.now["group"])

    def positive(self):
        self.now["positive"] = self.rng.choice(self.session.data.classes)
        self.session.edit_options(positive=self.now["positive"])

    def learners(self):
        self.now["learners"] = sorted(self.rng.sample(LEARNERS, 2))
        self.session.edit_stack(learners=self.now["learners"])

    def folds(self):
        self.now["folds"] = self.rng.choice([2, 3])
        self.session.edit_design(folds=self.now["folds"])

    def metric(self):
        self.now["metric"] = self.rng.choice(["brier", "accuracy"])
        self.session.choose_metric(self.now["metric"])

    def cost(self):
        self.now["miss"][self.rule] = self.rng.randint(1, 9)
        self.session.edit_threshold(miss=self.now["miss"][self.rule])

    def use_threshold(self):
        if self.now["target"] != "tier":
            self.session.use_threshold()
            self.now["used"][self.rule] = self.now["miss"].get(self.rule, 5)

    def drop_threshold(self):
        self.session.drop_threshold()
        self.now["used"].pop(self.rule, None)

    def run(self):
        """The result may arrive after a restart, or after the controls have moved on."""
        id = finish(self.session.start_run()).experiment
        if id not in self.saved:
            self.n_saved += 1
            self.saved[id] = {"number": self.n_saved, "note": "", "essence": deepcopy(self.essence())}
        self.saved[id]["deleted"] = False
        interruption = self.rng.choice([None, None, self.restart, self.folds])
        if interruption:
            interruption()
        self.session.refresh()
        assert interruption == self.folds or self.session.is_current

    def sweep(self):
        request = self.session.request("sweep", axes={"meta": ["mean", "vote"]})
        finish(self.session.explore(request))
        self.sweeps[request.id] = self.place

    def open(self):
        if id := self.pick():
            spec = next(one.spec for one in self.session.experiments() if one.id == id)
            self.session.open(id)
            self.place, *values = self.saved[id]["essence"]
            self.now.update(zip(("target", "group", "learners", "folds"), values, strict=True))
            self.now.update(positive=spec.options.positive or "yes", metric=spec.design.metric)
            self.now["used"].pop(self.rule, None)
            if spec.threshold:
                self.now["used"][self.rule] = self.now["miss"][self.rule] = spec.threshold.miss
            assert self.session.is_current
            assert self.session.shown.experiment == id

    def note(self):
        if id := self.pick():
            self.saved[id]["note"] = str(self.rng.random())
            self.session.annotate(id, note=self.saved[id]["note"])

    def delete(self):
        if id := self.pick():
            self.session.delete(id)
            self.saved[id]["deleted"] = True

    def restore(self):
        if id := self.pick(deleted=True):
            self.session.restore(id)
            self.saved[id]["deleted"] = False

    def delete_other_dataset(self):
        other = 1 - self.place
        for source, name in self.session.datasets().items():
            if name == UPLOADS[other].name:
                self.session.delete_source(source)
                del self.controls[other]
                self.saved = {id: one for id, one in self.saved.items() if one["essence"][0] != other}
                self.sweeps = {id: place for id, place in self.sweeps.items() if place != other}

    def restart(self):
        was_current = self.session.is_current
        self.user.restart()
        assert self.session.is_current or not was_current

    def reload(self):
        address = self.session.shown and self.session.shown.experiment
        self.user.session = Session.resumed(self.session.resources)
        if address:
            self.session.follow_link(address)

    def check(self):
        session = self.session
        session.refresh()
        assert described(session.data, session.stack, session.spec.design) == self.essence()
        assert session.data.classes[session.data.positive] == self.now["positive"]
        assert session.spec.design.metric == self.now["metric"]
        assert session.rule.draft.miss == self.now["miss"].get(self.rule, 5)
        assert (session.spec.threshold and session.spec.threshold.miss) == self.now["used"].get(self.rule)

        listed = {one.id: one for deleted in (False, True) for one in session.experiments(deleted)}
        assert {id: (one.number, one.note, bool(one.deleted)) for id, one in listed.items()} == {
            id: (one["number"], one["note"], one["deleted"]) for id, one in self.saved.items()
        }
        assert {one.id for one in session.explorations()} == set(self.sweeps)
        assert {one.name for one in session.stored_sources()} == {UPLOADS[place].name for place in self.controls}

        if shown := session.shown:
            assert not self.saved[shown.experiment]["deleted"]
        if session.is_current:
            result = shown.result
            assert described(result.data, result.stack, result.design) == self.essence()
            assert result.classes[result.positive] == self.now["positive"]
            assert self.now["metric"] in ("auto", result.metric.key)
            assert shown.spec.threshold == session.spec.threshold


def described(data, stack, design):
    place = [upload.name for upload in UPLOADS].index(data.name)
    return place, data.target, data.schema.group, stack.names, design.folds


RARE = ("target", "group", "positive", "learners", "folds", "metric", "drop_threshold", "sweep", "note", "delete")
RARE += ("restore", "reload", "delete_other_dataset", "upload_rubbish_and_go_back")
WEIGHTS = {"run": 5, "restart": 3, "upload": 3, "open": 2, "cost": 2, "use_threshold": 2} | dict.fromkeys(RARE, 1)


@pytest.mark.parametrize("seed", range(4))
def test_the_result_belongs_to_the_controls_or_says_not_and_nothing_is_lost(user, seed):
    rng = random.Random(seed)
    machine = Machine(user, rng)
    for name in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=70):
        print(name)  # shown if the test fails
        getattr(machine, name)()
        machine.check()
