//! Adopts the habits that recur, tries them with the real engine, and drops those that a reply speaks against.
//!
//! It works in rounds, since mending an outer habit uncovers those inside it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::habit::{Action, Habit, Source};
use super::lesson::{Lesson, Verdict};
use super::proposal::{Adopted, Proposal, proposals};
use super::same_name::is_same_name;
use super::sightings::Sign;
use super::{Candidate, Progress, Standing, in_parallel, with_rules};
use crate::api::Parser;
use crate::report::Error;

const MOST_ROUNDS: usize = 40;

pub(super) struct Learner<'l> {
    pub parser: &'l Parser,
    pub lessons: Vec<Lesson<'l>>,
    pub habits: IndexMap<Habit, Candidate>,
    pub min_count: usize,
    /// The ids that a new rule may not have.
    pub taken: BTreeSet<String>,
    pub progress: Progress<'l>,
}

impl Learner<'_> {
    /// The rules, and a parser that has them. Every lesson was last tried with that parser.
    pub fn learn(&mut self) -> Result<(Vec<Proposal>, Parser), Error> {
        for round in 0.. {
            let new = if round < MOST_ROUNDS { self.adopt() } else { Vec::new() };
            if !new.is_empty() {
                self.settle(&new)?;
                continue;
            }
            let unproven = self.unproven();
            if !unproven.is_empty() {
                self.drop_all(&unproven)?;
                continue;
            }
            let merged = proposals(&self.adopted(), true, &self.taken);
            if merged.is_empty() {
                break;
            }
            let trial = self.try_out(&merged, None)?;
            let of_merged = self.refuted();
            if of_merged.is_empty() {
                return Ok((merged, trial));
            }
            // Tried one by one, the habits of a rule show which of them is at fault.
            self.try_out(&proposals(&self.adopted(), false, &self.taken), None)?;
            let refuted = Some(self.refuted()).filter(|refuted| !refuted.is_empty()).unwrap_or(of_merged);
            self.drop_all(&refuted)?;
        }
        Ok((Vec::new(), self.parser.clone()))
    }

    /// In the order in which they were adopted, so that a conflict is laid to the weaker of two.
    fn adopted(&self) -> Vec<Adopted<'_>> {
        let all = self.habits.iter().enumerate().map(|(index, (habit, candidate))| (index, habit, candidate));
        let adopted = all.filter_map(|one| {
            if let Standing::Adopted(turn) = one.2.standing { Some((turn, one)) } else { None }
        });
        adopted.sorted_by_key(|(turn, _)| *turn).map(|(_, one)| one).collect()
    }

    /// Counts the sightings anew. Gives the adopted habits that have turned up in a new place.
    fn count(&mut self) -> Vec<usize> {
        let mut spread = Vec::new();
        self.habits
            .values_mut()
            .filter(|candidate| candidate.standing == Standing::Open)
            .for_each(|candidate| *candidate = Candidate::default());
        for lesson in &self.lessons {
            let mut counted = BTreeSet::new();
            for sighting in &lesson.outcome.sightings {
                let known = self.habits.get_index_of(&sighting.habit);
                let index = known.unwrap_or_else(|| {
                    self.habits.insert_full(sighting.habit.clone(), Candidate::default()).0
                });
                let candidate = &mut self.habits[index];
                let is_new_place = !candidate.anchors.contains(&sighting.anchor)
                    && candidate.anchors.insert(sighting.anchor.clone());
                candidate.members.extend(sighting.members.iter().cloned());
                match candidate.standing {
                    Standing::Adopted(_) if is_new_place => spread.push(index),
                    Standing::Open if counted.insert(index) => {
                        candidate.example.get_or_insert_with(|| sighting.example.clone());
                        candidate.replies += 1;
                        match sighting.sign {
                            Sign::Value => candidate.by_value += 1,
                            Sign::Commonplace(value) => {
                                candidate.by_value += 1;
                                candidate.commonplaces.push(value);
                            }
                            Sign::Name => candidate.by_name += 1,
                            Sign::Neighbour(value) => _ = candidate.neighbours.insert(value),
                        }
                    }
                    _ => {}
                }
            }
        }
        spread
    }

    /// Whether all the evidence is one commonplace value, under a name that is not a spelling of the old.
    pub fn may_be_chance(&self, index: usize) -> bool {
        let Some((habit, Candidate { commonplaces, by_value, by_name, .. })) = self.habits.get_index(index)
        else {
            return false;
        };
        let is_named_alike =
            *by_name > 0 || matches!(habit.action, Action::Move { .. }) && self.rank(index).2;
        commonplaces.len() == *by_value && commonplaces.iter().all_equal_value().is_ok() && !is_named_alike
    }

    /// Of two habits that explain one source, the one with the higher rank is tried first.
    fn rank(&self, index: usize) -> (usize, usize, bool, bool) {
        let Some((habit, candidate)) = self.habits.get_index(index) else { return Default::default() };
        let keeps_name = match (&habit.action, habit.key()) {
            (Action::Move { keys, .. }, Some(old)) => keys.last().is_some_and(|new| {
                new == old || is_same_name(old, new, &[], &self.parser.documents().schema.words)
            }),
            _ => true,
        };
        (candidate.by_value + candidate.by_name, candidate.replies, keeps_name, habit.new_name().is_some())
    }

    /// Adopts the best habit for each source that recurs, and gives those that need a trial.
    fn adopt(&mut self) -> Vec<usize> {
        let mut new = self.count();
        let adopted = self.adopted();
        let mut rivals = IndexMap::<_, Vec<_>>::new();
        for (index, (habit, candidate)) in self.habits.iter().enumerate() {
            let is_open = candidate.standing == Standing::Open
                && candidate.replies >= self.min_count
                && !self.may_be_chance(index);
            if is_open && adopted.iter().all(|other| other.1.source != habit.source) {
                rivals.entry(&habit.source).or_default().push((self.rank(index), index));
            }
        }
        let (mut best, mut tied) = (Vec::new(), Vec::new());
        for (source, rivals) in rivals {
            match &rivals.into_iter().max_set_by_key(|(rank, _)| *rank)[..] {
                // The values cannot tell them apart. A mere guess is told apart by its trial.
                several @ [(rank, _), _, ..] if rank.0 > 0 => {
                    tied.extend(several.iter().map(|(_, index)| *index))
                }
                [(rank, index), ..] => best.push((*rank, *index, source)),
                [] => {}
            }
        }
        // A guess may take the place that a better habit needs, so guesses come last.
        let has_evidence = best.iter().any(|(rank, ..)| rank.0 > 0);
        best.retain(|(rank, ..)| rank.0 > 0 || !has_evidence);
        let is_inside_another = |own: &Source| {
            best.iter().any(|(.., outer)| {
                outer.owner == own.owner
                    && outer.path.len() < own.path.len()
                    && own.path.starts_with(&outer.path)
            })
        };
        let chosen = best
            .iter()
            .filter(|(.., source)| !is_inside_another(source))
            .sorted_by_key(|(rank, ..)| Reverse(*rank));
        let chosen: Vec<_> = chosen.map(|(_, index, _)| *index).collect();
        let turn = adopted
            .last()
            .map_or(0, |last| if let Standing::Adopted(turn) = last.2.standing { turn + 1 } else { 0 });
        for (turn, index) in (turn..).zip(&chosen) {
            self.habits[*index].standing = Standing::Adopted(turn);
        }
        tied.into_iter().for_each(|index| self.habits[index].is_tied = true);
        new.extend(chosen);
        new
    }

    /// Tries new habits, and drops habits until no reply speaks against any.
    fn settle(&mut self, new: &[usize]) -> Result<(), Error> {
        self.retry(new)?;
        loop {
            // A new rule can bring an old one into the wrong, so the new go first.
            let (own, older): (Vec<_>, Vec<_>) =
                self.refuted().into_iter().partition(|(index, _)| new.contains(index));
            // So can a new one, by spoiling a value that the other has moved. The one most often wrong is to blame.
            let dropped = if own.is_empty() { older } else { own }
                .into_iter()
                .max_set_by_key(|(index, _)| self.share_refuted(*index));
            if dropped.is_empty() {
                break;
            }
            self.drop_all(&dropped)?;
        }
        // A guess whose values vary with the key's may yet be proven, once those are mapped.
        let is_idle_guess = |index: &usize| {
            let candidate = &self.habits[*index];
            matches!(candidate.standing, Standing::Adopted(_))
                && candidate.by_value + candidate.by_name == 0
                && candidate.neighbours.len() < 2
                && matches!(self.support(*index), (0, partial) if partial.is_empty())
        };
        self.drop_all(
            &new.iter()
                .copied()
                .filter(is_idle_guess)
                .map(|index| (index, Standing::Unproven))
                .collect::<Vec<_>>(),
        )
    }

    fn share_refuted(&self, index: usize) -> usize {
        let verdicts = self
            .lessons
            .iter()
            .flat_map(|lesson| &lesson.outcome.verdicts)
            .filter(|(habit, _)| *habit == index);
        let [all, against] = [Verdict::Fired, Verdict::SideBySide]
            .map(|least| verdicts.clone().filter(|(_, verdict)| *verdict >= least).count());
        100 * against / all.max(1)
    }

    /// The replies that bear a habit out, and those that do so only in part.
    fn support(&self, index: usize) -> (usize, Vec<&Lesson<'_>>) {
        let is_by_name = self.habits[index].by_name > 0;
        let (mut whole, mut partial) = (0, Vec::new());
        for lesson in &self.lessons {
            match lesson.outcome.verdicts.iter().find(|(habit, _)| *habit == index) {
                Some((_, Verdict::Incomplete)) => partial.push(lesson),
                Some((_, verdict)) if *verdict == Verdict::Confirmed || is_by_name && !lesson.is_pair() => {
                    whole += 1
                }
                _ => {}
            }
        }
        (whole, partial)
    }

    /// The weakest of the habits that too few replies bear out. The others may do better once those are gone.
    fn unproven(&self) -> Vec<(usize, Standing)> {
        let weak = self.adopted().into_iter().filter_map(|(index, ..)| {
            let (whole, partial) = self.support(index);
            let standing = partial.first().map_or(Standing::Unproven, |lesson| {
                Standing::Refuted(Verdict::Incomplete, lesson.reply.id.clone())
            });
            let share = 100 * whole / (whole + partial.len()).max(1);
            let mut mended = self.lessons.iter().filter(|lesson| lesson.outcome.is_mended);
            let is_of_use = self.habits[index].by_name > 0
                || mended.any(|lesson| lesson.outcome.verdicts.iter().any(|verdict| verdict.0 == index));
            let standing = if is_of_use || whole < self.min_count { standing } else { Standing::Useless };
            (whole < self.min_count.max(partial.len()) || !is_of_use).then_some((share, (index, standing)))
        });
        weak.min_set_by_key(|(share, _)| *share).into_iter().map(|(_, dropped)| dropped).collect()
    }

    /// Each habit that a reply speaks against, with the first such reply.
    fn refuted(&self) -> Vec<(usize, Standing)> {
        let verdicts = self
            .lessons
            .iter()
            .flat_map(|lesson| lesson.outcome.verdicts.iter().map(move |verdict| (verdict, lesson)));
        let against = verdicts.filter(|((index, verdict), _)| match verdict {
            Verdict::SideBySide => self.habits[*index].by_value == 0,
            other => *other > Verdict::SideBySide,
        });
        let first = against.unique_by(|((index, _), _)| *index);
        first
            .map(|((index, verdict), lesson)| (*index, Standing::Refuted(*verdict, lesson.reply.id.clone())))
            .collect()
    }

    fn drop_all(&mut self, dropped: &[(usize, Standing)]) -> Result<(), Error> {
        dropped.iter().for_each(|(index, standing)| self.habits[*index].standing = standing.clone());
        if dropped.is_empty() {
            Ok(())
        } else {
            self.retry(&dropped.iter().map(|(index, _)| *index).collect::<Vec<_>>())
        }
    }

    fn retry(&mut self, changed: &[usize]) -> Result<(), Error> {
        self.try_out(&proposals(&self.adopted(), false, &self.taken), Some(changed)).map(drop)
    }

    /// Tries the rules on the lessons that the `changed` habits may bear on, or else thoroughly on all.
    fn try_out(&mut self, proposals: &[Proposal], changed: Option<&[usize]>) -> Result<Parser, Error> {
        let trial = with_rules(self.parser, &proposals.iter().map(|rule| rule.to_toml("", None)).join(""))?;
        let bears_on = |lesson: &Lesson<'_>, index: &usize| {
            let word = self.habits.get_index(*index).and_then(|(habit, _)| habit.word());
            word.is_none_or(|word| lesson.outcome.has_word(word))
                || lesson.outcome.verdicts.iter().any(|verdict| verdict.0 == *index)
        };
        let is_stale = |lesson: &Lesson<'_>| {
            changed.is_none_or(|changed| changed.iter().any(|index| bears_on(lesson, index)))
        };
        let stale: Vec<_> = self.lessons.iter().positions(is_stale).collect();
        let outcomes = in_parallel(&stale, self.progress, |index| {
            self.lessons[*index].attempt(&trial, proposals, changed.is_none())
        });
        stale.into_iter().zip(outcomes).for_each(|(index, outcome)| self.lessons[index].outcome = outcome);
        Ok(trial)
    }
}
