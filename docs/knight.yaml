# The player of a platform game: a table of the size that real ones reach.
name: knight
states:
  - name: ground
    children: [idle, run, sprint, skid, crouch, slide, roll]
  - name: air
    children: [jump, double_jump, fall, glide, plunge]
  - name: wall
    children: [cling, climb, ledge, vault]
  - name: combat
    children: [slash, cross_slash, finisher, guard, parry, riposte]
  - name: water
    children: [float, swim, dive]
  - name: hurt
    children: [flinch, knocked_down, get_up]
  - {name: dead, final: true, meta: {label: Game over, color: "#ffd0d0"}}
transitions:
  - [move, [idle, skid], run]
  - [dash, run, sprint]
  - [stop, run, idle]
  - [stop, sprint, skid]
  - [down, [idle, run], crouch]
  - [down, sprint, slide]
  - [up, crouch, idle]
  - {trigger: dodge, source: [idle, run, sprint, crouch, guard], dest: roll, conditions: cooldown(0.8)}
  - [timeout(0.4), [skid, slide, roll], idle]
  - [jump, [idle, run, sprint, slide, cling, float], jump]
  - {trigger: jump, source: [jump, fall], dest: double_jump, conditions: has_wings}
  - [peak, [jump, double_jump], fall]
  - [no_floor, ground, fall]
  - [hold_jump, fall, glide]
  - [release, [glide, cling, ledge], fall]
  - [attack, [jump, double_jump, fall], plunge]
  - [land, air, idle]
  - [touch_wall, [jump, fall, glide], cling]
  - [up, cling, climb]
  - [stop, climb, cling]
  - [top, climb, ledge]
  - [up, ledge, vault]
  - [timeout(0.3), vault, idle]
  - [attack, [idle, run, sprint, roll], slash]
  - {trigger: attack, source: slash, dest: cross_slash, conditions: connected}
  - {trigger: attack, source: cross_slash, dest: finisher, conditions: connected}
  - [block, [idle, run, slash], guard]
  - {trigger: hit, source: guard, dest: parry, conditions: just_in_time}
  - [attack, parry, riposte]
  - [release, guard, idle]
  - [timeout(0.5), [slash, cross_slash, finisher, parry, riposte], idle]
  - [splash, air, water]
  - [move, float, swim]
  - [stop, swim, float]
  - [down, [float, swim], dive]
  - [up, dive, float]
  - {trigger: timeout(20), source: dive, dest: dead, meta: {label: out of breath}}
  - [hit, [ground, wall, combat], flinch]
  - [hit, air, knocked_down]
  - [timeout(1), knocked_down, get_up]
  - [timeout(0.3), [flinch, get_up], idle]
  - {trigger: always(), source: hurt, dest: dead, conditions: hp <= 0}
