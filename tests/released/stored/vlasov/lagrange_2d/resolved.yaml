dims: 2
k: 0.3
mode: 1
amplitude: 0.02
populations: [{density: 0.5, speed: 1.5, temperature: 1}, {density: 0.5, speed: -1.5, temperature: 1}]
grid: [6, 4, 12, 8]
v_max: [7, 5]
interpolation: lagrange
degree: 3
dt: 0.2
steps: 6
fit_window: [0, 2]
snapshot_every: 6
checkpoint_every: 2
