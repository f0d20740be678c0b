"""Every column that Lanefix understands, and the names that exporters give it."""

from lanefix.formats.tabular.units import Dimension

# Aliases come best first. Case, accents and punctuation do not count, and a unit may follow any of them.
_ANY_TABLE: dict[str, tuple[Dimension, str]] = {
    "vehicle": (
        "text",
        "vehicle vehicle_id vehicle_name vehicle_no vehicle_number veh_id device_id device_name device unit_id "
        "unit_name unit_no unit_number asset_id asset_name asset tracker_id tracker imei vin license_plate "
        "licence_plate plate registration car_id car truck_id truck taxi_id bus_id robot unit fahrzeug kennzeichen "
        "vehicule vehiculo 车牌号",
    ),
    "time": (
        "time",
        "time_utc utc_time time fix_time gps_time gnss_time position_time location_time timestamp date_time utc "
        "unix_time unix_timestamp unix epoch_time epoch time_epoch recorded_at event_time device_time local_time "
        "time_local date_and_time iso_time time_iso gpst ts t time_of_day clock created_at logging_time elapsed_time "
        "elapsed seconds_elapsed zeitstempel zeit uhrzeit datum_zeit horodatage date_heure heure fecha_hora hora "
        "时间 定位时间",
    ),
    "date": ("time", "date utc_date local_date datum fecha 日期"),
    "year": ("number", "year"),
    "month": ("number", "month"),
    "day": ("time", "day"),
    "hour": ("number", "hour"),
    "minute": ("number", "minute min"),
    "second": ("number", "second seconds sec"),
    "millisecond": ("number", "millisecond milliseconds ms msec"),
    "meridiem": ("text", "am_pm meridiem"),
    "time_zone": ("text", "time_zone tz utc_offset"),
    "gps_week": ("number", "gps_week week week_number wn wnc gwk"),
    "gps_seconds": (
        "time",
        "gps_seconds tow sow itow seconds_of_week time_of_week week_seconds gps_sec seconds_since_gps_epoch "
        "millis_since_gps_epoch gps_milliseconds gms",
    ),
    "received": ("time", "received received_at received_time receive_time server_time"),
}
_PLACE: dict[str, tuple[Dimension, str]] = {
    "lat": ("coordinate", "lat latitude latitude_ns breitengrad breite latitud 纬度"),
    "lon": ("coordinate", "lon longitude lng long longitude_ew längengrad laengengrad länge longitud 经度"),
    "lat_ddmm": ("coordinate", "lat_ddmm latitude_ddmm"),
    "lon_ddmm": ("coordinate", "lon_ddmm longitude_ddmm lon_dddmm longitude_dddmm"),
    "lat_hemisphere": ("text", "lat_hemisphere ns lat_dir lat_ns lat_ref latitude_ref"),
    "lon_hemisphere": ("text", "lon_hemisphere ew lon_dir lon_ew lon_ref longitude_ref"),
    "lat_lon": (
        "text",
        "lat_lon lat_lng lat_long latitude_longitude lon_lat lng_lat longitude_latitude coordinates position location "
        "wkt geometry geom polyline linestring",
    ),
    "easting": ("length", "easting utm_easting utm_x east rechtswert x"),
    "northing": ("length", "northing utm_northing utm_y north hochwert y"),
    "height_m": (
        "length",
        "height ellipsoid_height ellipsoidal_height height_above_wgs84_ellipsoid altitude alt elevation ele höhe "
        "altitud 海拔",
    ),
}
LOG_COLUMNS: dict[str, tuple[Dimension, str]] = {
    **_ANY_TABLE,
    **_PLACE,
    "sigma_east_m": ("length", "sigma_east sigma_e std_east sd_east sde"),
    "sigma_north_m": ("length", "sigma_north sigma_n std_north sd_north sdn"),
    "sigma_up_m": ("length", "sigma_up sigma_u std_up sd_up sdu vertical_accuracy v_acc"),
    "corr_en": ("number", "corr_en"),
    "accuracy_m": ("length", "accuracy horizontal_accuracy h_acc h_accuracy eph genauigkeit"),
    "hdop": ("number", "hdop horizontal_dilution_of_precision"),
    "speed_mps": (
        "speed",
        "speed gps_speed speed_gps ground_speed speed_over_ground sog velocity vehicle_speed spd vel v "
        "geschwindigkeit vitesse velocidad 速度",
    ),
    "wheel_speed_mps": (
        "speed",
        "wheel_speed odometer_speed odo_speed obd_speed speed_obd can_speed speed_can wheel_based_speed "
        "longitudinal_speed",
    ),
    "sigma_speed_mps": ("speed", "sigma_speed"),
    "vel_east_mps": ("speed", "vel_east velocity_east east_velocity vel_e v_east ve"),
    "vel_north_mps": ("speed", "vel_north velocity_north north_velocity vel_n v_north vn"),
    "course_deg": ("angle", "course course_over_ground cog bearing direction kurs richtung rumbo 方向"),
    "heading_deg": ("angle", "heading true_heading"),
    "sigma_heading_deg": ("angle", "sigma_heading heading_accuracy"),
    "yaw_rate_radps": ("turn rate", "yaw_rate yaw_velocity angular_velocity omega gierrate"),
    "sigma_yaw_rate_radps": ("turn rate", "sigma_yaw_rate"),
    "gear": ("text", "gear gear_position current_gear"),
    "valid": ("text", "valid is_valid fix_valid fix_quality fix_type fix"),
    "status": ("text", "status fix_status"),
    "provider": ("text", "provider source src"),
    "trip": ("number", "trip trip_id"),
    "lane": ("number", "lane"),
    "lane_probability": ("number", "lane_probability"),
    "id": ("text", "id"),
}
# Beside pseudoranges, `x`, `y` and `elevation` describe the satellite.
PSEUDORANGE_COLUMNS: dict[str, tuple[Dimension, str]] = _ANY_TABLE | {
    "system": ("text", "system gnss gnss_id constellation sys"),
    "sat": ("text", "sat satellite sat_id satellite_id prn sv sv_id"),
    "x": ("length", "x sat_x x_sat sv_x x_sv satellite_x"),
    "y": ("length", "y sat_y y_sat sv_y y_sv satellite_y"),
    "z": ("length", "z sat_z z_sat sv_z z_sv satellite_z"),
    "pseudorange_m": ("length", "pseudorange corrected_pseudorange corr_pr"),
    "cn0_dbhz": ("number", "cn0 cn0_dbhz cno snr"),
    "sigma_m": ("length", "sigma sigma_pseudorange pseudorange_sigma pseudorange_uncertainty"),
    "elevation_deg": ("angle", "elevation sat_elevation el_sv elev el"),
}
_FIXED_ENDS = "beacon beacon_id rsu rsu_id landmark landmark_id base_station base_station_id"
# Beside the other end of a link, `bearing` is the direction to it.
LINK_COLUMNS: dict[str, tuple[Dimension, str]] = _ANY_TABLE | {
    "vehicle": ("text", f"{_ANY_TABLE['vehicle'][1]} observer observer_id tag tag_id initiator from from_id"),
    "other": (
        "text",
        "other other_id anchor anchor_id other_vehicle peer peer_id neighbour neighbour_id neighbor neighbor_id "
        f"target target_id responder remote_id subject to to_id {_FIXED_ENDS}",
    ),
    "reference": ("text", "reference reference_id reference_anchor ref ref_id ref_anchor"),
    "range_m": ("length", "range measured_range distance dist entfernung abstand distancia 距离"),
    "bearing_deg": ("angle", "bearing relative_bearing angle_of_arrival aoa"),
    "doppler_hz": ("frequency", "doppler doppler_shift"),
    "toa_s": ("duration", "toa time_of_flight tof flight_time"),
    "tdoa_s": ("duration", "tdoa time_difference_of_arrival rstd"),
    "rss_dbm": ("power", "rss rssi signal_strength rx_power rsrp"),
    "sigma_range_m": ("length", "sigma_range range_sigma range_std std_range sigma_distance distance_std"),
    "sigma_bearing_deg": ("angle", "sigma_bearing bearing_sigma bearing_std std_bearing sigma_aoa"),
    "sigma_doppler_hz": ("frequency", "sigma_doppler doppler_sigma doppler_std std_doppler"),
    "sigma_toa_s": ("duration", "sigma_toa toa_sigma toa_std std_toa sigma_tof"),
    "sigma_tdoa_s": ("duration", "sigma_tdoa tdoa_sigma tdoa_std std_tdoa"),
    "sigma_rss_dbm": ("power", "sigma_rss rss_sigma rss_std std_rss sigma_rssi"),
    "carrier_hz": ("frequency", "carrier carrier_frequency"),
    "first_path_dbm": ("power", "first_path first_path_power fp_power"),
}
ANCHOR_COLUMNS: dict[str, tuple[Dimension, str]] = _PLACE | {
    "anchor": ("text", f"anchor anchor_id anchor_name {_FIXED_ENDS}"),
}
COLUMNS = LOG_COLUMNS | PSEUDORANGE_COLUMNS | LINK_COLUMNS | ANCHOR_COLUMNS

# Words that may precede an alias without changing its meaning.
PREFIXES = ("gps", "gnss", "position", "location", "coords", "pos", "properties", "field")
