"""Tables whose rows depend on one another, and look-alikes whose rows do not."""

import numpy as np
import pandas as pd


def table(X, y, **columns):
    return pd.DataFrame(X).add_prefix("x").assign(**columns, target=y)


def target(signal, task):
    return signal if task == "regression" else signal > 0


def visits(rng, task, n_people=60, n_visits=10, blur=0.3, noise=0.0):
    """Each row's person, and a table in which the target belongs to the person and tells nothing of the others."""
    who = np.repeat(np.arange(n_people), n_visits)
    X = rng.normal(size=(n_people, 5))[who] + blur * rng.normal(size=(len(who), 5))
    signal = rng.normal(size=n_people)[who] + noise * rng.normal(size=len(who))
    return who, table(X, target(signal, task))


def spells(rng, task, n_rows=1200, length=20, per_day=1):
    """Each row's day, and a table in which the target keeps one value for a while."""
    signal = np.repeat(rng.normal(size=n_rows // length), length)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n_rows) // per_day, unit="D")
    return days, table(rng.normal(size=(n_rows, 3)), target(signal, task))


def panel(rng, task):
    """Every patient is seen all year, and both the patient and the season move the target."""
    who = rng.integers(60, size=1800)
    day = rng.integers(300, size=1800)
    X = rng.normal(size=(60, 4))[who] + 0.3 * rng.normal(size=(1800, 4))
    signal = rng.normal(size=60)[who] + rng.normal(size=30)[day // 10]
    seen = pd.Timestamp("2021-01-01") + pd.to_timedelta(day, unit="D")
    return table(X, target(signal, task), patient=[f"P{number}" for number in who], seen=seen)


def independent(rng, task, effect, **columns):
    """Independent rows whose target follows one feature and `effect`."""
    X = rng.normal(size=(len(effect), 4))
    return table(X, target(effect + X[:, 0] + 0.5 * rng.normal(size=len(effect)), task), **columns)


def _people(name, spell=lambda who: [f"P{number}" for number in who], **shape):
    def make(rng, task):
        who, frame = visits(rng, task, **shape)
        return frame.assign(**{name: spell(who)})

    return make


def _days(name, spell=lambda days: days, **shape):
    def make(rng, task):
        days, frame = spells(rng, task, **shape)
        return frame.assign(**{name: spell(days)})

    return make


def _shuffled(make):
    return lambda rng, task: make(rng, task).sample(frac=1, random_state=0)


def _levels(name, n_levels, spell=lambda code: f"v{code}"):
    def make(rng, task):
        codes = rng.integers(n_levels, size=900)
        return independent(rng, task, 2 * rng.normal(size=n_levels)[codes], **{name: [spell(code) for code in codes]})

    return make


def _dates(name, effect, n_days=20_000):
    def make(rng, task):
        day = rng.integers(n_days, size=900)
        dates = pd.Timestamp("1950-01-01") + pd.to_timedelta(day, unit="D")
        return independent(rng, task, np.asarray(effect(day / n_days - 0.5, dates), dtype=float), **{name: dates})

    return make


def _towns_with_coordinates(rng, task):
    town = rng.integers(30, size=900)
    names = [f"T{code}" for code in town]
    facts = {name: rng.normal(size=30)[town] for name in ("latitude", "longitude", "height", "rainfall")}
    return independent(rng, task, 2 * rng.normal(size=30)[town], town=names, **facts)


def _town_and_its_code(rng, task):
    town = rng.integers(10, size=900)
    names = {"Stadt": [f"T{code}" for code in town], "Kennzeichen": [f"K{code}" for code in town]}
    return independent(rng, task, 2 * rng.normal(size=10)[town], **names)


def _kinds_with_gaps(rng, task):
    kind = rng.integers(12, size=900)
    shares = 0.6 ** np.arange(10)
    others = {name: rng.choice(list("abcdefghij"), 900, p=shares / shares.sum()) for name in "pqrstuvw"}
    labels = [None if row % 20 == 0 else f"v{code}" for row, code in enumerate(kind)]
    return independent(rng, task, 2 * rng.normal(size=12)[kind], c=labels, **others)


def _few_sensors(rng, task):
    sensor = np.tile(np.arange(12), 100)
    day = np.arange(1200) // 12
    X = rng.normal(size=(12, 4))[sensor] + 0.3 * rng.normal(size=(1200, 4))
    signal = rng.normal(size=12)[sensor] + rng.normal(size=20)[day // 5]
    return table(X, target(signal, task), sensor=sensor, day=pd.date_range("2020-01-01", periods=100)[day])


def _heavy_user(rng, task):
    who = np.concatenate([np.zeros(200, dtype=int), rng.integers(1, 40, 400)])
    X = rng.normal(size=(40, 5))[who] + 0.3 * rng.normal(size=(600, 5))
    return table(X, target(rng.normal(size=40)[who], task), user_id=who)


def _six_subjects(rng, task):
    who = np.repeat(np.arange(6), 100)
    X = 2 * rng.normal(size=(6, 5))[who] + 0.3 * rng.normal(size=(600, 5))
    return table(X, target(np.array([1, -1, -1, 1, -1, 1])[who] + 0.3 * rng.normal(size=600), task), subject=who)


def _some_unknown(who):
    return [None if row % 10 < 3 else f"P{number}" for row, number in enumerate(who)]


def _age_decides(rng, task):
    age = rng.integers(18, 80, size=900)
    return table(rng.normal(size=(900, 3)), target(age - 50.5, task), v=age)


def _customers_who_do_not_matter(rng, task):
    return independent(rng, task, np.zeros(900), customer_id=rng.integers(200, size=900))


def _plain_log(rng, task):
    return independent(rng, task, np.zeros(900), day=pd.date_range("2020-01-01", periods=900))


def _visits_with_birth_dates(rng, task):
    who, frame = visits(rng, task)
    return frame.assign(patient=who, enrolled=pd.Timestamp("2000-01-01") + pd.to_timedelta(who * 37 % 61, unit="W"))


# name: (maker, the group, the time)
CASES = {
    "named": (_people("patient"), "patient", None),
    "named, shuffled": (_shuffled(_people("patient")), "patient", None),
    "integer ids": (_people("SubjectID", lambda who: 1000 + who), "SubjectID", None),
    "two visits": (_people("user_id", n_people=300, n_visits=2), "user_id", None),
    "three noisy visits": (_shuffled(_people("device", n_people=300, n_visits=3, noise=0.5)), "device", None),
    "few people": (_people("speaker", n_people=14, n_visits=40), "speaker", None),
    "features tell no one apart": (_people("patient", blur=10), "patient", None),
    "unnamed codes": (_people("k"), "k", None),
    "unnamed, noisy target": (_shuffled(_people("k", noise=0.7)), "k", None),
    "unnamed integers": (_shuffled(_people("v", lambda who: who)), "v", None),
    "unnamed long numbers": (_people("v", lambda who: 10**6 + who * 7919 % 10007), "v", None),
    "unnamed, one target each": (_people("k", blur=10), "k", None),
    "unnamed, three visits": (_shuffled(_people("k", n_people=250, n_visits=3, blur=0.15)), "k", None),
    "unnamed, long table": (_shuffled(_people("k", n_people=5000, n_visits=4)), "k", None),
    "visits with a date each": (_visits_with_birth_dates, "patient", None),
    "one heavy user": (_heavy_user, "user_id", None),
    "six subjects": (_six_subjects, "subject", None),
    "many patients unknown": (_people("patient", _some_unknown), "patient", None),
    "unix time, unnamed": (_days("created", lambda days: days.as_unit("ms").astype("int64")), None, "created"),
    "weeks": (_days("period", lambda days: days.strftime("%G-W%V")), None, "period"),
    "named zones": (_days("sent", lambda days: days.strftime("%Y-%m-%d 10:00 EST")), None, "sent"),
    "spells": (_days("day"), None, "day"),
    "spells, shuffled": (_shuffled(_days("when")), None, "when"),
    "short spells": (_days("day", length=4), None, "day"),
    "long spells": (_days("day", length=100), None, "day"),
    "dates as text": (_days("d", lambda days: days.strftime("%d/%m/%Y")), None, "d"),
    "many rows a day": (_days("day", length=25, per_day=25), None, "day"),
    "unix time": (_days("timestamp", lambda days: days.as_unit("s").astype("int64")), None, "timestamp"),
    "long series": (_days("day", n_rows=20_000, per_day=5), None, "day"),
    "panel": (panel, "patient", "seen"),
    "panel of few": (_few_sensors, "sensor", "day"),
    "unnamed, blurred": (_people("k", blur=0.6, noise=0.5), "k", None),
    "a few months": (_days("day", length=80, per_day=80), None, "day"),
    "a few merchants": (_levels("merchant_id", 12, int), None, None),
    "town": (_levels("town", 40), None, None),
    "town id": (_levels("town_id", 40, int), None, None),
    "town, unnamed": (_levels("c", 40), None, None),
    "town with coordinates": (_towns_with_coordinates, None, None),
    "town and its code, unnamed": (_town_and_its_code, None, None),
    "few kinds with gaps, unnamed": (_kinds_with_gaps, None, None),
    "plan": (_levels("plan", 4), None, None),
    "kinds of device": (_levels("device", 10, lambda code: "abcdefghij"[code] * 3), None, None),
    "age": (_age_decides, None, None),
    "customers who do not matter": (_customers_who_do_not_matter, None, None),
    "birth date": (_dates("date_of_birth", lambda age, _: 8 * age), None, None),
    "birth date, unnamed": (_dates("d", lambda age, _: 8 * age), None, None),
    "birth date, a step": (_dates("d", lambda age, _: 6 * (age > 0.1) - 3), None, None),
    "birth date, a band": (_dates("d", lambda age, _: 6 * (abs(age) < 0.2) - 3), None, None),
    "weekends": (_dates("day", lambda _, dates: 4 * (dates.day_of_week > 4) - 1, n_days=200), None, None),
    "dates that do not matter": (_plain_log, None, None),
}
