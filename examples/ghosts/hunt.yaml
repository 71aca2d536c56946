# Scatter and chase in turn. After the last wave its length is None, so the chase lasts for good.
states:
  - {name: scatter, on_tick: head_for_corner}
  - {name: chase,   on_tick: head_for_prey}

transitions:
  - {trigger: timeout(wave_time), source: scatter, dest: chase,   before: wave += 1}
  - {trigger: timeout(wave_time), source: chase,   dest: scatter, before: wave += 1}
