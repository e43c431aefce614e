dims: 1
k: 0.4
mode: 2
amplitude: 0.05
populations: [{density: 0.9, speed: 0, temperature: 1}, {density: 0.1, speed: 1.5, temperature: 0.8}]
grid: [16, 48]
v_max: [10]
interpolation: spline
degree: 3
dt: 0.1
steps: 6
fit_window: [0, 1.2]
snapshot_every: 4
checkpoint_every: 3
