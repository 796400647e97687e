"""The tuned numbers behind a label, a population or a fit, each with its reason."""

# How much evidence it takes. Unequal weights count for less (Kish 1965).

#: With fewer rows, no check has the power to object, so the label is withheld.
FEWEST_ROWS = 100
#: With fewer rows at a level, or on one side of a step, its mean is far from normal.
FEWEST_AT_LEVEL = 15
#: With fewer clusters at a level, their spread says too little about its error.
FEWEST_CLUSTERS = 5
#: The report and the JSON show no level, group or mark that stands for fewer rows.
FEWEST_SHOWN = 15
#: The chance of a false alarm in each check, over all the comparisons that it makes.
ALPHA = 0.01

# Overlap.

#: A row cannot take a value when its propensity is below this fraction of the value's overall
#: share. A fixed cut-off would refuse every rare treatment.
LEAST_PROPENSITY_RATIO = 0.01
#: Estimated propensities stray in the tails, so this share of rows may fall below that ratio.
MOST_UNSUPPORTED = 0.05
#: A subgroup that never takes a value counts from this share of rows.
SMALLEST_SUBGROUP = 0.02
#: With less of the feature's variance left, the rest is as likely our regression's error as room.
LEAST_VARIANCE_LEFT = 0.05
#: A step has no comparable rows if the other columns put all but this share on their own side.
LEAST_CROSSING = 0.02
#: With under this share, the curve may jump there, so that only those rows carry it across.
FEW_CROSSING = 0.075
#: `all` must hold at each level with this share of rows, as it must between the quartiles.
COMMON_LEVEL = 0.1
#: A curve that an unsupported step cuts in two loses its label if this share lies beyond the cut.
MOST_CUT_OFF = 0.2
#: A value of a continuous feature needs so many rows within this fraction of its central range.
FEWEST_NEAR, NEAR = 3, 0.05
#: Ranks on the way out from the median at which each kind of row is looked for, and how widely.
RANKS, RANK_WINDOW = (0.625, 0.75, 0.85, 0.95), 0.15

# Whether two estimates differ by enough to matter.

#: The margin of an equivalence test, as a fraction of the effect.
MARGIN = 0.2
#: Its floor, in residual deviations: two flat curves do not disagree, whatever their ratio.
LEAST_MARGIN = 0.1
#: A model's curve may lie above or below the data's by this fraction of the outcome's deviation.
LEVEL_MARGIN = 0.25
#: With no outcome to gauge it, a retrained model's contrast is taken to vary by this many
#: deviations of its predictions over the root of the rows. A difference of two means varies by 2 of
#: the residual's.
RETRAINING_NOISE = 4
#: ALE on wide bins is supported only within this fraction of the default curve's range of it.
COARSENESS = 0.05

# The graph and the rows.

#: A smaller partial correlation is not held against the graph: no real graph is exact.
LEAST_CORRELATION = 0.1
#: A rare yes/no column's correlation is scaled up to a common one's, by this much at most.
MOST_BALANCE = 6.0
#: Noise that drowns a regression's own small errors, as a fraction of what no line explains.
JITTER = 0.05
#: The lengths of the runs of neighbouring rows that are tried; one is within twice any spell's.
RUNS = (4, 16, 64, 256)
#: Rows are dependent when the interval should be this much wider: 95% would then cover 91%.
MOST_WIDENING = 1.15
#: A column with fewer values is a variable, not a grouping, unless it fixes most of the feature.
FEWEST_GROUPS = 6
#: Equal rows are copies when this many times as many recur as chance would give.
BEYOND_CHANCE = 10

#: A derived column may miss its function by this share of its deviation, as rounding does; and in
#: a few rows by this share, as it does where the function turns between two rows.
DERIVED_ROUNDING, DERIVED_TURNING = 0.01, 0.1

# The fits.

#: The z-scores that chance rarely reaches among a thousand products, in a tree's search, and in a
#: search of all cuts for a jump.
PRODUCT_SCORE, RULE_SCORE, JUMP_SCORE = 3.7, 4.5, 5
#: Trees are grown only if a step or a corner in the residuals reaches this, as chance does in 5%.
#: Both it and the products' rise where a regression has over a thousand candidates.
TREE_SCORE = 4.2
#: With fewer rows such tests have little power, and trees and products cost little, so all are
#: tried.
GATE_ROWS = 1000
#: Terms whose penalty leaves them fewer degrees of freedom than this are dropped as noise.
LEAST_FREEDOM = 0.3
#: The waves that a number gets in a regression, if rows are many and columns few.
MOST_WAVES = 10
#: From this z-score on, the interval allows for a jump that the curve itself does not take.
DOUBTFUL_JUMP_SCORE = 3
#: The numbers of knots to choose among: for the curve, and for how the scores bend it.
CURVE_KNOTS, BEND_KNOTS = (3, 4, 6, 9, 14, 22, 34, 50), (2, 3, 5, 8)
#: The front door's knots: for how the feature bends a stage, for where it is set, and for its own
#: term. And the mediators' and confounders' lines whose products each stage fits.
FRONT_DOOR_KNOTS, FRONT_DOOR_PRODUCTS = (3, 7, 9), 6
#: Trees deep enough for three-way interactions, at a rate that stops soon where they do not help.
BOOSTING = {
    "learning_rate": 0.2,
    "max_iter": 200,
    "max_leaf_nodes": 20,
    "min_samples_leaf": 10,
    "n_iter_no_change": 5,
}

# Limits on work.

#: Rows drawn for the checks. An effect on an outcome is estimated on all rows, so many at a time.
SAMPLE_ROWS = 100_000
#: So many such parts are fetched in one pass over a table.
PARTS_AT_ONCE = 5
#: Fewer are drawn for a large grid, so that rows times grid values stay within this.
SAMPLE_CELLS = 25_000_000
#: Fits are kept for other features to share, until they hold this many rows in all.
REMEMBERED_CELLS = 2_000_000
#: The cells of a continuous feature in which its splines are chosen.
CHOICE_CELLS = 400
#: A feature with more levels is judged and shown only at its commonest.
MOST_LEVELS_JUDGED = 100
#: Rows of that sample on which boosted trees, or a user's regressor, are fitted.
TRAINING_ROWS = 25_000
#: Rows of that sample in one search for subgroups, or one test of independence.
CHECK_ROWS = 5_000
#: The commonest levels, each of which gets its own trees and its own effect modifiers.
MODELLED_LEVELS = 12
#: The commonest unordered levels, any two of which are compared on their own pair.
PAIRED_LEVELS = 20
#: Rarer levels get no term. If they matter, rows are compared within them instead.
MOST_LEVELS = 60
#: The levels of a column in a test of independence, and those spelt out for a user's regressor.
MOST_LEVELS_TESTED, MOST_DUMMIES = 30, 250
#: A pair with a rare yes/no column gets more rows, until they hold this many of its rare value.
ENOUGH_EVENTS = 400
#: The stretches of a continuous feature in which a smoothed curve's residuals are kept.
MOST_STRETCHES = 100
#: The subgroups named for one value, and the jumps of each kind in one curve.
MOST_SUBGROUPS, MOST_JUMPS = 4, 2
#: The most columns whose pairs are searched for confounding by exact combination: 45 pairs.
MOST_PAIRED = 10
