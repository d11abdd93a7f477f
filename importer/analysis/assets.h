/* The files of diff/ and report/, which the build turns into strings. */
#pragma once

extern const char asset_compare_sql[];
extern const char asset_profile_sql[];

extern const char asset_counter_series_sql[];
extern const char asset_events_sql[];
extern const char asset_page_html[];
