# How a ghost behaves. The names are those of Ghost in sprites.py.
name: ghost
ignore_invalid_triggers: true

states:
  - {name: hunting, table: hunt.yaml, on_enter: look_fierce}
  - name: routed
    on_exit: look_fierce
    children:
      - {name: frightened, on_enter: look_scared, on_tick: wander}
      - {name: eaten,      on_enter: look_eaten,  on_tick: head_for_home}

transitions:
  # Pushing suspends the hunt, so its timer waits until pop() comes back to it.
  - {trigger: pellet,               source: hunting,    dest: push(routed)}
  - {trigger: pellet,               source: frightened, dest: "="}
  - {trigger: timeout(fright_time), source: frightened, dest: pop()}
  - {trigger: touch,                source: hunting,    dest: null,  after: catch_prey}
  - {trigger: touch,                source: frightened, dest: eaten, after: reward_prey}
  - {trigger: tick(),               source: eaten,      dest: pop(), conditions: is_home}
