-- Removes what tables.sql and the two files of routines have made.
DROP VIEW _rowlift.own_objects;
DROP TABLE _rowlift.tasks, _rowlift.state, _rowlift.substitutions, _rowlift.large_objects, _rowlift.objects;
DROP FUNCTION _rowlift.is_at, _rowlift.locate, _rowlift.note_made, _rowlift.spell, _rowlift.drop_dependents,
    _rowlift.drop_object, _rowlift.try_to_drop, _rowlift.hide, _rowlift.discard, _rowlift.retire, _rowlift.sweep,
    _rowlift.refuse_taken, _rowlift.expect_no_object, _rowlift.expect_free, _rowlift.family, _rowlift.drop_views,
    _rowlift.hide_parts, _rowlift.discard_table, _rowlift.expect_only, _rowlift.relation, _rowlift.trade, _rowlift.swap,
    _rowlift.undo, _rowlift.reset_storage, _rowlift.pass_checks, _rowlift.name_index
