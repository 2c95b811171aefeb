"""Berkeley growth: from raw heights to the amplitude and phase of the pubertal spurt."""

import matplotlib.pyplot as plt
import numpy as np

import fdabridge as fb

growth = fb.datasets.load_growth()

# Children do not shrink, so a monotone fit gives velocities that are positive.
basis = fb.BSpline((1, 18), order=6, knots=growth.height.points)
heights = fb.smooth(growth.height, basis, penalty=3, constraint="monotone").data
names = fb.Names("Age", "Velocity (cm a year)")
velocity = heights.derivative().restrict((3, 18)).replace(names=names)

result = fb.register(velocity)
ages = np.linspace(9, 17, 401)
print(f"The mean velocity peaks at {velocity.mean()(ages).max():.1f} cm a year.")
print(f"The children's own peaks average {velocity(ages).max(axis=1).mean():.1f}.")
print(f"The registered mean peaks at {result.template(ages).max():.1f}.")
print(f"Timing is {result.phase_share:.0%} of the variation.")

# A warp takes the age of the template's spurt to the age of each child's own.
spurt = ages[result.template(ages).argmax()]
own_ages, own_peaks = result.warps([spurt])[:, 0], result.data([spurt])[:, 0]
for sex in ("girl", "boy"):
    chosen = growth.sex == sex
    print(f"A {sex} peaks at {own_ages[chosen].mean():.1f}, by {own_peaks[chosen].mean():.1f} cm.")

figure, axes = plt.subplots(2, 3, figsize=(12, 6.5), layout="constrained")
fb.plot.warps(result, growth.sex, ax=axes[0, 0])
fb.plot.registration(result, growth.sex, ax=axes[0, 1:])
fb.plot.phase_modes(fb.amplitude_phase_fpca(result, 3), ax=axes[1])
figure.savefig("growth_spurt.png", dpi=100)
