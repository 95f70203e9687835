"use strict";
// One case's answer. This follows rulebase/inference/decide.py step for step, and tests hold the two together.

const MARGIN = 1e-9;
const FLOOR = 1e-12;

const TESTS = {
  "=": (cell, value) => cell === value,
  "!=": (cell, value) => cell !== value,
  "<": (cell, value) => cell < value,
  "<=": (cell, value) => cell <= value,
  ">": (cell, value) => cell > value,
  ">=": (cell, value) => cell >= value,
  "in": (cell, values) => values.includes(cell),
  "not in": (cell, values) => !values.includes(cell),
  "is missing": () => false,
  "is known": () => true,
  "has": (cell, item) => cell.includes(item),
};

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/**
 * A decision for each model of the chain, given a Map from column to cell (null for missing).
 * It gives null if one of them would need rules that the page does not carry.
 */
function decideChain(chain, given) {
  const cells = new Map(given);
  const decisions = [];
  for (const model of chain) {
    const holds = model.conditions.map(([column, op, value]) => {
      const cell = cells.get(column) ?? null;
      return cell === null ? op === "is missing" : TESTS[op](cell, value);
    });
    const matches = model.rules.filter(([, , body]) => body.every((place) => holds[place]));
    if (!matches.length && !model.complete) return null;
    const decision = model.strategy === "first_match" ? byRule(matches[0] ?? model.otherwise) : vote(model, matches);
    cells.set(model.target, decision.label === null ? null : model.classes[decision.label]);
    decisions.push(decision);
  }
  return decisions;
}

function byRule(rule) {
  const [id, label, body, probability] = rule ?? [null, null, [], null];
  return { id, label, body, probability, voters: [], scores: new Map() };
}

function highest(labels, sumOf) {
  const top = Math.max(...labels.map(sumOf));
  return labels.filter((label) => sumOf(label) >= top - MARGIN * Math.abs(top) - FLOOR);
}

function vote(model, matches) {
  const { base, k, all_compete: allCompete, scale, relative } = model.scoring;
  const voters = matches.map(([id, label, body, weight, tieWeight]) => ({ id, label, body, weight, tieWeight }));
  voters.sort((one, other) => other.weight - one.weight);
  const votes = model.classes.map(() => []);
  for (const rule of voters) votes[rule.label].push(rule);

  const scores = new Map();
  votes.forEach((rules, label) => {
    if (!rules.length && !allCompete) return;
    const weights = rules.map((rule) => rule.weight);
    const best = weights.slice(0, k);
    const summed = model.strategy === "weighted_sum";
    scores.set(label, summed ? base[label] + sum(weights) : sum(best) / Math.max(1, best.length));
  });
  if (!scores.size) return byRule(model.otherwise);

  const top = Math.max(...scores.values());
  const tieWeight = (label) => sum(votes[label].map((rule) => rule.tieWeight));
  const tied = highest([...scores.keys()], (each) => scores.get(each));
  const [label] = highest(tied, tieWeight);

  let probability = null;
  if (scale !== null) {
    const factor = scale / (relative && Math.abs(top) > FLOOR ? Math.abs(top) : 1);
    const odds = votes.map((_, each) => Math.exp(factor * Math.min(0, (scores.get(each) ?? 0) - top)));
    probability = odds[label] / sum(odds);
  }
  const { id, body } = votes[label][0] ?? { id: 0, body: [] };
  return { id, label, body, probability, voters, scores };
}
