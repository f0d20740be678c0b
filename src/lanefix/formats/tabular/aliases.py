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
LOG_COLUMNS: dict[str, tuple[Dimension, str]] = _ANY_TABLE | {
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
COLUMNS = LOG_COLUMNS | PSEUDORANGE_COLUMNS

# Words that may precede an alias without changing its meaning.
PREFIXES = ("gps", "gnss", "position", "location", "coords", "pos", "properties", "field")
